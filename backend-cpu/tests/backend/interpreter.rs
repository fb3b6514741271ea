use maskwright_backend_cpu::Machine;
use maskwright_ir::{ByteSet, random, reference, text};

use crate::{cases, emit, from_text};

#[test]
fn the_machine_agrees_with_the_reference_matcher() {
    for seed in 0..cases(1500) {
        let mut random = fastrand::Rng::with_seed(seed);
        let module = random::module(&mut |bound| random.u32(..bound));
        let mut machine = Machine::new(emit(module.clone()));
        let mut reference = reference::Matcher::new(&module);
        for _ in 0..14 {
            let expected: ByteSet = random::ALPHABET.iter().copied().filter(|&b| reference.is_live(&[b])).collect();
            assert_eq!(machine.allowed_bytes(), expected, "seed {seed}:\n{}", text::print(&module));
            assert_eq!(machine.is_complete(), reference.is_complete(), "seed {seed}:\n{}", text::print(&module));
            match random.choice(expected.iter().collect::<Vec<_>>()).filter(|_| random.u32(..10) > 0) {
                Some(byte) => assert!(machine.step_byte(byte) && reference.step(byte)),
                None => {
                    let depth = random.usize(..=machine.depth());
                    machine.rewind_to(depth);
                    reference.rewind_to(depth);
                }
            }
        }
    }
}

#[test]
fn threads_stay_few_where_parses_are_exponentially_many() {
    let mut machine = Machine::new(from_text(
        "start sum
         rule sum
           0: '1' -> 3  call sum -> 1
           1: '+' -> 2
           2: call sum -> 3
           3: accept",
    ));
    for _ in 0..200 {
        assert!(machine.step_bytes(b"1+"));
        assert!(machine.threads().len() <= machine.tables().state_count());
    }
    assert!(!machine.is_complete() && machine.step_byte(b'1') && machine.is_complete());
}
