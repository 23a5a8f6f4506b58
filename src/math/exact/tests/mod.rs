mod first_drop;
mod strips;
