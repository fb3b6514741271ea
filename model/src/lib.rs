//! Llama-family models for [`maskwright::Generator`], run on the CPU.
//!
//! ```no_run
//! # fn main() -> Result<(), Box<dyn std::error::Error>> {
//! let model = maskwright_model::Llama::load("HuggingFaceTB/SmolLM2-135M-Instruct")?;
//! let generator = maskwright::Generator::new(model);
//! let action = generator.generate_choice(["attack", "flee"], "A dragon lands. What does the goblin do?").wait()?;
//! # Ok(()) }
//! ```

mod chat;
mod chat_config;
mod config;
mod error;
mod files;
mod hub;
mod llama;
mod network;
mod weights;

pub use error::LoadError;
pub use hub::Download;
pub use llama::Llama;
