//! Prints the text form.

use std::fmt::{self, Display};

use foldhash::HashSet;

use crate::{Accept, Body, Bounds, EffectId, FlagSet, Label, Module, Op, RuleId, Symbol};

/// The text form of `module`.
pub fn print(module: &Module) -> String {
    Printer::new(module).to_string()
}

/// Spells the parts of one module.
pub(crate) struct Printer<'a> {
    module: &'a Module,
    /// Distinct, and one word of ASCII each.
    names: Vec<String>,
}

impl<'a> Printer<'a> {
    pub fn new(module: &'a Module) -> Self {
        let mut taken = HashSet::default();
        let names = module.rule_ids().map(|id| {
            let plain = |character: char| if character.is_ascii_alphanumeric() { character } else { '_' };
            let mut name: String = module.rule(id).name.chars().map(plain).collect();
            while name.is_empty() || !taken.insert(name.clone()) {
                name = format!("{name}_{}", id.0);
            }
            name
        });
        Self { module, names: names.collect() }
    }

    /// The line that opens a rule.
    pub fn heading(&self, id: RuleId) -> impl Display {
        fmt::from_fn(move |out| {
            let rule = self.module.rule(id);
            let kind = if matches!(rule.body, Body::Shared(_)) { "leaf" } else { "rule" };
            write!(out, "{kind} {}", self.names[id.index()])?;
            match rule.bounds {
                None => Ok(()),
                Some(Bounds { min, max: Bounds::UNLIMITED }) => write!(out, " count {min}.."),
                Some(Bounds { min, max }) => write!(out, " count {min}..{max}"),
            }
        })
    }

    pub fn label(&self, label: Label) -> impl Display {
        fmt::from_fn(move |out| {
            match label.symbol {
                Symbol::Empty => write!(out, "empty")?,
                Symbol::Bytes { low, high } => write!(out, "{}", range(low, high))?,
                Symbol::Call { rule, filter } => {
                    write!(out, "call {}", self.names[rule.index()])?;
                    if filter.is_some() {
                        write!(out, " first [")?;
                        self.module
                            .filter(filter)
                            .ranges()
                            .try_for_each(|run| write!(out, " {}", range(run.0, run.1)))?;
                        write!(out, " ]")?;
                    }
                }
            }
            if label.ticks {
                write!(out, " tick")?;
            }
            label.effect.map_or(Ok(()), |effect| write!(out, " {}", self.effect(effect)))
        })
    }

    pub fn effect(&self, effect: EffectId) -> impl Display {
        fmt::from_fn(move |out| {
            let list = |flags: &FlagSet| flags.iter().map(|flag| flag.to_string()).collect::<Vec<_>>().join(",");
            write!(out, "{{")?;
            for op in self.module.effect(effect) {
                match op {
                    Op::AnyClear(flags) => write!(out, " any_clear({})", list(flags)),
                    Op::AllSet(flags) => write!(out, " all_set({})", list(flags)),
                    Op::Set(flag) => write!(out, " set({flag})"),
                    Op::Digit { modulus } => write!(out, " digit({modulus})"),
                    Op::Reaches { modulus, fewest, most } => write!(out, " reaches({modulus},{fewest},{most})"),
                    Op::BeginItem => write!(out, " begin_item()"),
                    Op::RecordByte => write!(out, " record_byte()"),
                    Op::Within(tokens) => write!(out, " within({tokens})"),
                    Op::RecordEnd => write!(out, " record_end()"),
                    Op::Claim(room) => write!(out, " claim({room})"),
                    Op::ClaimQuoted => write!(out, " claim_quoted()"),
                    Op::Differs(texts) => {
                        let in_hex = |text: &Vec<u8>| text.iter().map(|byte| format!("{byte:02x}")).collect::<String>();
                        write!(out, " differs({})", texts.iter().map(|text| in_hex(text) + ",").collect::<String>())
                    }
                }?;
            }
            write!(out, " }}")
        })
    }
}

impl Display for Printer<'_> {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(out, "start {}", self.names[self.module.start.index()])?;
        for id in self.module.rule_ids() {
            writeln!(out, "\n{}", self.heading(id))?;
            let automaton = self.module.rule(id).automaton();
            let width = 2 + (automaton.state_count() - 1).to_string().len();
            for state in automaton.states() {
                write!(out, "{:width$}:", state.0)?;
                match automaton.accept(state) {
                    Accept::No if automaton.edges(state).is_empty() => writeln!(out)?,
                    Accept::No => {}
                    Accept::Yes => writeln!(out, " accept")?,
                    Accept::If(tests) => writeln!(out, " accept {}", self.effect(tests))?,
                }
                for (index, edge) in automaton.edges(state).iter().enumerate() {
                    let indent = if index == 0 && automaton.accept(state) == Accept::No { 1 } else { width + 2 };
                    writeln!(out, "{:indent$}{} -> {}", "", self.label(edge.label), edge.target.0)?;
                }
            }
        }
        Ok(())
    }
}

fn range(low: u8, high: u8) -> impl Display {
    let byte =
        |byte: u8| if byte.is_ascii_graphic() { format!("'{}'", char::from(byte)) } else { format!("{byte:#04x}") };
    if low == high { byte(low) } else { format!("{}..{}", byte(low), byte(high)) }
}
