//! `maskwright generate`: a model's output under a constraint or with tools.

use std::num::NonZero;

use clap::{Args, ValueEnum};
use maskwright::gpu::GpuDevice;
use maskwright::{GenerateError, Generated, Generator, Grammar, Report, Request, Steering, Step, Tools};
use serde_json::{Value, json};

use crate::constraint::{ConstraintFlags, print_warnings};
use crate::model::{ModelFlags, parse_temperature};
use crate::options::Purpose;
use crate::terminal::{self, Reader};
use crate::tools::ToolFlags;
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
    #[command(flatten)]
    tools: ToolFlags,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Backend {
    Cpu,
    Gpu,
}

impl Generate {
    pub fn run(self) -> Result<Verdict> {
        let device = (self.backend == Backend::Gpu).then(GpuDevice::open).transpose()?;
        let (grammar, tools, mut generator) = self.prepare()?;
        if let Some(device) = device {
            terminal::note(format_args!("masking on {}", device.name()));
            generator = generator.with_gpu(&device)?;
        }
        let request = self.model.request(&generator, &grammar, &self.prompt);
        let request = request.temperature(self.temperature).trace(self.trace).enforce(!self.no_enforce);
        let first_seed = self.seed.unwrap_or_else(|| fastrand::u32(..).into());
        let mut verdict = Verdict::Passed;
        for index in 0..self.count.get() {
            if self.stream(request.clone().seed(first_seed.wrapping_add(index)), tools.as_ref(), &mut verdict)?
                == Reader::Gone
            {
                break;
            }
        }
        Ok(verdict)
    }

    /// A constraint is compiled before the model is loaded, which is slow. Tools need the model's template.
    fn prepare(&self) -> Result<(Grammar, Option<Tools>, Generator)> {
        let Some(definitions) = self.tools.definitions()? else {
            let grammar = self.constraint.grammar(Purpose::Generation)?;
            if grammar.is_unsatisfiable() {
                return Err(GenerateError::Unsatisfiable.into());
            }
            return Ok((grammar, None, self.model.load()?));
        };
        let (compiler, options) = (self.constraint.compiler()?, self.constraint.options_for_tools()?);
        let (tools, model) = self.tools.learn(&definitions, self.model.load_model()?, &compiler, options)?;
        print_warnings(tools.grammar());
        Ok((tools.grammar().clone(), Some(tools), Generator::new(model)))
    }

    fn stream(&self, request: Request<String>, tools: Option<&Tools>, verdict: &mut Verdict) -> Result<Reader> {
        // A trace shares the terminal with the output, which then waits for the end.
        let is_streamed = !self.json && !self.trace && tools.is_none();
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
        let reply = tools.map(|tools| tools.parse(&generated.text)).transpose()?.map(|reply| reply.to_json());
        let reader = if self.json {
            let mut object = to_json(&generated);
            if let Some(reply) = reply {
                object["reply"] = reply.parse()?;
            }
            terminal::print_line(object)?
        } else {
            let reader =
                terminal::print_line(if is_streamed { "" } else { reply.as_ref().unwrap_or(&generated.text) })?;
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
