//! The flags that name a model and shape its requests.

use std::path::PathBuf;
use std::sync::OnceLock;

use clap::Args;
use maskwright::{Detail, Generator, Grammar, Request};
use maskwright_model::{Download, Llama};

use crate::{Result, named, terminal};

/// Smaller files arrive before a bar could be read.
const LARGE_FILE: u64 = 4 << 20;

#[derive(Args)]
#[command(next_help_heading = "Model")]
pub struct ModelFlags {
    /// A Llama-family model: a Hugging Face id, or a folder with config.json, tokenizer.json and safetensors weights
    #[arg(long, value_name = "ID_OR_DIR")]
    model: PathBuf,
    /// A system message
    #[arg(long, value_name = "TEXT", default_value = "", hide_default_value = true)]
    system: String,
    /// How the constraint is described to the model, before the system message
    #[arg(long, value_name = "DETAIL", default_value_t, value_parser = named::<Detail>(Detail::NAMES))]
    inject: Detail,
    /// The token limit, within which the masks close the output
    #[arg(long, value_name = "TOKENS", default_value_t = 512)]
    max_tokens: usize,
}

impl ModelFlags {
    pub fn load(&self) -> Result<Generator> {
        self.load_model().map(Generator::new)
    }

    pub fn load_model(&self) -> Result<Llama> {
        let bar = OnceLock::new();
        let show = move |download: Download<'_>| {
            if download.size >= LARGE_FILE && download.received < download.size {
                let bar = bar.get_or_init(|| {
                    terminal::note("Downloading the model; later runs take it from the Hugging Face cache.");
                    terminal::progress_bar(download.size, "{bytes} of {total_bytes}")
                });
                bar.set_message(download.file.to_owned());
                bar.set_length(download.size);
                bar.set_position(download.received);
            }
        };
        Ok(Llama::load_with_progress(&self.model, show)?)
    }

    pub fn request(&self, generator: &Generator, grammar: &Grammar, prompt: &str) -> Request<String> {
        generator.generate(grammar, prompt).system(&self.system).inject(self.inject).max_tokens(self.max_tokens)
    }
}

pub fn parse_temperature(flag: &str) -> Result<f32> {
    let temperature = flag.parse().ok().filter(|temperature: &f32| temperature.is_finite() && *temperature >= 0.0);
    Ok(temperature.ok_or("expected a number of zero or more")?)
}
