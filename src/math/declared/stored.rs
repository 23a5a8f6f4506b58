//! A declared RTP in a tally file, where it did not come from the file's counts.

use serde::{Deserialize, Serialize};

use super::{DeclaredRtp, Parts, RtpMethod};
use crate::math::estimate::Estimate;

#[derive(Serialize, Deserialize)]
pub(crate) struct StoredRtp {
    method: RtpMethod,
    samples: u64,
    /// The floats of `Parts` as their IEEE 754 bits, so that they read back exactly.
    bits: [u64; 5],
}

impl StoredRtp {
    pub fn new(declared: DeclaredRtp) -> Self {
        let Parts { exact, sampled, samples, largest_sample, cap } = declared.parts;
        let floats = [exact, sampled.value, sampled.standard_error, largest_sample, cap];
        Self { method: declared.method, samples, bits: floats.map(f64::to_bits) }
    }

    /// `None` if no run could have given it.
    pub fn read(self) -> Option<DeclaredRtp> {
        let floats = self.bits.map(f64::from_bits);
        let [exact, value, standard_error, largest_sample, cap] = floats;
        let sampled = Estimate { value, standard_error };
        let parts = Parts { exact, sampled, samples: self.samples, largest_sample, cap };
        let is_sound = self.samples > 0 && floats.iter().all(|float| (0.0..1e100).contains(float));
        is_sound.then(|| DeclaredRtp::new(self.method, parts))
    }
}
