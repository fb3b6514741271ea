//! The gap between two JSON tokens.

use std::sync::{Arc, LazyLock};

use maskwright_ir::{Accept, AutomatonBuilder, Bounds, Label, Leaf, Rule, StateId};

static RUN: LazyLock<Arc<Leaf>> = LazyLock::new(|| {
    let mut builder = AutomatonBuilder::default();
    let run = builder.state();
    builder.set_accept(run, Accept::Yes);
    for from in [StateId::START, run] {
        for (low, high) in [(b'\t', b'\n'), (b'\r', b'\r'), (b' ', b' ')] {
            builder.edge(from, Label::range(low, high).ticking(), run);
        }
    }
    Leaf::new(builder.finish())
});

/// From one to `max` bytes of whitespace.
pub fn whitespace(max: u32) -> Rule {
    Rule::shared("whitespace", RUN.clone()).counted(Bounds { min: 0, max })
}
