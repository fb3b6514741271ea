use std::num::NonZero;

use clap::{Args, ValueEnum};
use maskwright::gpu::GpuDevice;
use maskwright::{GenerateError, Generated, Report, Request, Steering, Step};
use serde_json::{Value, json};

use crate::constraint::ConstraintFlags;
use crate::model::{ModelFlags, parse_temperature};
use crate::options::Purpose;
use crate::terminal::{self, Reader};
use crate::{Result, Verdict};

const EXAMPLES: &str = "\
Examples:
  maskwright generate --schema item.schema.json --model HuggingFaceTB/SmolLM2-135M-Instruct 'A fire sword'
  maskwright generate --choice attack --choice flee --model ./my-model --trace 'A dragon lands. The goblin will'";

/// Run a model under a constraint
#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub struct Generate {
    /// The user's message
    prompt: String,
    /// Zero takes the likeliest allowed token
    #[arg(long, default_value_t = 0.7, value_parser = parse_temperature, allow_negative_numbers = true)]
    temperature: f32,
    /// The same seed gives the same output [default: random]
    #[arg(long)]
    seed: Option<u64>,
    /// How many outputs, each with the next seed
    #[arg(short = 'n', long, default_value = "1")]
    count: NonZero<u64>,
    /// Where tokens are masked and picked. The model itself runs on the CPU
    #[arg(long, value_enum, default_value_t = Backend::Cpu)]
    backend: Backend,
    /// Show each token on standard error, with how many were allowed and how much probability the mask removed
    #[arg(long)]
    trace: bool,
    /// Print each output with its report, as one JSON object a line
    #[arg(long)]
    json: bool,
    /// Only describe the constraint, to see what the model does without masks
    #[arg(long, conflicts_with = "backend")]
    no_enforce: bool,
    #[command(flatten)]
    model: ModelFlags,
    #[command(flatten)]
    constraint: ConstraintFlags,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Backend {
    Cpu,
    Gpu,
}

impl Generate {
    pub fn run(self) -> Result<Verdict> {
        let grammar = self.constraint.grammar(Purpose::Generation)?;
        if grammar.is_unsatisfiable() {
            return Err(GenerateError::Unsatisfiable.into());
        }
        let device = (self.backend == Backend::Gpu).then(GpuDevice::open).transpose()?;
        let mut generator = self.model.load()?;
        if let Some(device) = device {
            terminal::note(format_args!("masking on {}", device.name()));
            generator = generator.with_gpu(&device)?;
        }
        let request = self.model.request(&generator, &grammar, &self.prompt);
        let request = request.temperature(self.temperature).trace(self.trace).enforce(!self.no_enforce);
        let first_seed = self.seed.unwrap_or_else(|| fastrand::u32(..).into());
        let mut verdict = Verdict::Passed;
        for index in 0..self.count.get() {
            if self.stream(request.clone().seed(first_seed.wrapping_add(index)), &mut verdict)? == Reader::Gone {
                break;
            }
        }
        Ok(verdict)
    }

    fn stream(&self, request: Request<String>, verdict: &mut Verdict) -> Result<Reader> {
        // A trace shares the terminal with the output, which then waits for the end.
        let is_streamed = !self.json && !self.trace;
        let mut generation = request.start();
        if self.trace {
            terminal::note(format_args!("{:>7} {:>8} {:>8}  text", "token", "allowed", "removed"));
        }
        for step in &mut generation {
            if self.trace {
                terminal::note(trace_line(&step));
            } else if is_streamed && terminal::print(&step.text)? == Reader::Gone {
                return Ok(Reader::Gone);
            }
        }
        let generated = generation.wait()?;
        let reader = if self.json {
            terminal::print_line(to_json(&generated))?
        } else {
            let reader = terminal::print_line(if is_streamed { "" } else { &generated.text })?;
            summarize(&generated.report);
            reader
        };
        if generated.report.steering == Steering::Decided {
            terminal::note("error: --max-tokens decided a choice in place of the model, so raise it");
            *verdict = Verdict::Failed;
        }
        Ok(reader)
    }
}

fn trace_line(step: &Step) -> String {
    let (allowed, removed) = match step.trace {
        Some(trace) => (trace.allowed.to_string(), format!("{:.1}%", 100.0 * trace.removed)),
        None => ("forced".into(), String::new()),
    };
    format!("{:>7} {allowed:>8} {removed:>8}  {:?}", step.token, step.text)
}

fn summarize(report: &Report) {
    let Report { tokens, forward_passes, forward_passes_saved, seed, .. } = report;
    let seconds = report.total_time.as_secs_f64();
    terminal::note(format_args!(
        "{tokens} tokens in {seconds:.1} s, {forward_passes} forward passes ({forward_passes_saved} saved), seed {seed}"
    ));
    if report.steering == Steering::Shortened {
        terminal::note("note: the masks closed the output to fit --max-tokens; it is valid, but may end abruptly");
    }
    if report.cut_off {
        terminal::note("note: --max-tokens cut the output off");
    }
}

fn to_json(Generated { text, report, .. }: &Generated<String>) -> Value {
    json!({
        "text": text,
        "seed": report.seed,
        "prompt_tokens": report.prompt_tokens,
        "tokens": report.tokens,
        "forward_passes": report.forward_passes,
        "forward_passes_saved": report.forward_passes_saved,
        "steered": report.steered,
        "steering": report.steering.name(),
        "cut_off": report.cut_off,
        "model_seconds": report.model_time.as_secs_f64(),
        "total_seconds": report.total_time.as_secs_f64(),
    })
}
