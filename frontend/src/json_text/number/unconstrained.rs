//! Any number, with or without an exponent.

use std::sync::{Arc, LazyLock};

use maskwright_ir::{Accept, AutomatonBuilder, Label, Leaf, StateId};

/// The digits after the point of the greatest double, which is this much times `1e308`.
const GREATEST_FRACTION: &[u8] = b"7976931348623157";
/// The most digits before the point that a positive exponent may follow. With 299, they cannot overflow.
const SCALED_DIGITS: usize = 9;

/// Each digit before the exponent ticks.
pub(super) static ANY_NUMBER: LazyLock<Arc<Leaf>> = LazyLock::new(|| {
    let mut number = AutomatonBuilder::default();
    let signed = number.then(StateId::START, Label::byte(b'-'));
    let digits = |low, high| Label::range(low, high).ticking();
    let [zero, one, small, huge] = [(); 4].map(|()| number.state());
    // `long[n]` follows `n + 2` digits.
    let long = [(); SCALED_DIGITS - 1].map(|()| number.state());
    for state in [StateId::START, signed] {
        number.edge(state, digits(b'0', b'0'), zero);
        number.edge(state, digits(b'1', b'1'), one);
        number.edge(state, digits(b'2', b'9'), small);
    }
    number.edge(one, digits(b'0', b'9'), long[0]);
    let chain = [&[small][..], &long, &[huge, huge]].concat();
    chain.windows(2).for_each(|pair| number.edge(pair[0], digits(b'0', b'9'), pair[1]));

    // From the mantissas that take the greatest exponent to those that take no positive one.
    let fractions = [(); 4].map(|()| number.state());
    let mut mantissas = [vec![zero, one], vec![small], long.to_vec(), vec![huge]];
    for (wholes, fraction) in mantissas.iter_mut().zip(fractions) {
        let point = number.state();
        wholes.iter().filter(|&&whole| whole != one).for_each(|&whole| number.edge(whole, Label::byte(b'.'), point));
        [point, fraction].into_iter().for_each(|state| number.edge(state, digits(b'0', b'9'), fraction));
        wholes.push(fraction);
    }
    let mut tied = number.then(one, Label::byte(b'.'));
    for &digit in GREATEST_FRACTION {
        number.edge(tied, digits(b'0', digit - 1), fractions[0]);
        if digit < b'9' {
            number.edge(tied, digits(digit + 1, b'9'), fractions[1]);
        }
        tied = number.then(tied, digits(digit, digit));
        mantissas[0].push(tied);
    }
    number.edge(tied, digits(b'0', b'9'), fractions[1]);

    // `at_most[n]` reads up to `n` more digits of an exponent.
    let at_most = [(); 3].map(|()| number.state());
    number.edge(at_most[2], Label::range(b'0', b'9'), at_most[1]);
    number.edge(at_most[1], Label::range(b'0', b'9'), at_most[0]);
    let negative = number.state();
    number.edge(negative, Label::range(b'0', b'9'), at_most[2]);
    let mut ends = at_most.to_vec();

    // Parsers refuse what overflows a double, or read it as infinity, so a positive exponent stops before that.
    for (mantissas, greatest) in mantissas.into_iter().zip([b"308", b"307", b"299", b"000"]) {
        let exponent = number.state();
        for state in mantissas {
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
