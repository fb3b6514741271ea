//! Any number, with or without an exponent.

use std::sync::{Arc, LazyLock};

use maskwright_ir::{Accept, AutomatonBuilder, Label, Leaf, StateId};

/// Each digit before the exponent ticks.
pub(super) static ANY_NUMBER: LazyLock<Arc<Leaf>> = LazyLock::new(|| {
    let mut number = AutomatonBuilder::default();
    let signed = number.then(StateId::START, Label::byte(b'-'));
    let digits = |low, high| Label::range(low, high).ticking();
    let [zero, one, small, long] = [(); 4].map(|()| number.state());
    for state in [StateId::START, signed] {
        number.edge(state, digits(b'0', b'0'), zero);
        number.edge(state, digits(b'1', b'1'), one);
        number.edge(state, digits(b'2', b'9'), small);
    }
    for state in [one, small, long] {
        number.edge(state, digits(b'0', b'9'), long);
    }

    // `at_most[n]` reads up to `n` more digits of an exponent.
    let at_most = [(); 3].map(|()| number.state());
    number.edge(at_most[2], Label::range(b'0', b'9'), at_most[1]);
    number.edge(at_most[1], Label::range(b'0', b'9'), at_most[0]);
    let negative = number.state();
    number.edge(negative, Label::range(b'0', b'9'), at_most[2]);
    let mut ends = at_most.to_vec();

    // Most parsers refuse what overflows a double, so a positive exponent stops about there.
    for (wholes, greatest) in [(&[zero, one][..], b"308"), (&[small], b"307"), (&[long], b"279")] {
        let [point, fraction, exponent] = [(); 3].map(|()| number.state());
        wholes.iter().for_each(|&whole| number.edge(whole, Label::byte(b'.'), point));
        number.edge(point, digits(b'0', b'9'), fraction);
        number.edge(fraction, digits(b'0', b'9'), fraction);
        for &state in wholes.iter().chain([&fraction]) {
            number.edge(state, Label::byte(b'E'), exponent);
            number.edge(state, Label::byte(b'e'), exponent);
            ends.push(state);
        }
        number.edge(exponent, Label::byte(b'-'), negative);
        let mut tied = vec![exponent, number.then(exponent, Label::byte(b'+'))];
        for (left, &digit) in (0..3).rev().zip(greatest) {
            let next = if left == 0 { at_most[0] } else { number.state() };
            for state in std::mem::replace(&mut tied, vec![next]) {
                if digit > b'0' {
                    number.edge(state, Label::range(b'0', digit - 1), at_most[left]);
                }
                number.edge(state, Label::byte(digit), next);
                if digit < b'9' && left > 0 {
                    number.edge(state, Label::range(digit + 1, b'9'), at_most[left - 1]);
                }
            }
            ends.push(next);
        }
    }
    ends.into_iter().for_each(|state| number.set_accept(state, Accept::Yes));
    Leaf::new(number.finish())
});
