//! T5 on packed weights: many prompts through one matrix product a layer, with no padding.

mod decoder;
mod encoder;
mod layers;

use candle_core::Result;
use kbeval_model::Precision;

use self::decoder::Decoder;
use self::encoder::Encoder;
use self::layers::Packer;
use crate::session::{Network, Session};
use crate::weights::Weights;

pub(crate) struct Fast {
    encoder: Encoder,
    decoder: Decoder,
}

impl Fast {
    pub(crate) fn new(weights: Weights, precision: Precision) -> Result<Self> {
        let mut packer = Packer::new(weights, precision)?;
        Ok(Self { encoder: Encoder::new(&mut packer)?, decoder: Decoder::new(&mut packer)? })
    }
}

impl Network for Fast {
    fn start(&self, prompts: &[&[u32]]) -> Result<Box<dyn Session + '_>> {
        Ok(Box::new(self.decoder.start(prompts.iter().map(|ids| self.encoder.encode(ids)))?))
    }
}
