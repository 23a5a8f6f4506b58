//! The API keys that are good now, and the rate of each anonymous visitor.

use std::net::IpAddr;
use std::num::NonZeroU32;
use std::sync::RwLock;

use governor::{DefaultKeyedRateLimiter, Quota, RateLimiter};

use super::settings::Settings;
use crate::service::ledger::ApiKey;

const LEAST_BURST: NonZeroU32 = NonZeroU32::new(300).unwrap();

pub(super) struct Access {
    pub api_keys: RwLock<Vec<ApiKey>>,
    /// Absent without practice play.
    pub visitors: Option<DefaultKeyedRateLimiter<IpAddr>>,
}

impl Access {
    pub fn new(api_keys: Vec<ApiKey>, settings: &Settings) -> Self {
        let quota = |rate: NonZeroU32| Quota::per_second(rate).allow_burst(rate.max(LEAST_BURST));
        Self {
            api_keys: RwLock::new(api_keys),
            visitors: settings.practice.then(|| RateLimiter::keyed(quota(settings.practice_rate))),
        }
    }

    /// Takes the keys as the ledger now has them, and forgets idle visitors.
    pub fn refresh(&self, api_keys: Vec<ApiKey>) {
        if let Ok(mut known) = self.api_keys.write() {
            *known = api_keys;
        }
        self.visitors.iter().for_each(|visitors| visitors.retain_recent());
    }
}
