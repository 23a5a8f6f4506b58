mod offline;
mod service;
mod support;
