//! The shaders against their twin on the CPU, over random modules, with and without room.

#[path = "../twin/reserves.rs"]
mod reserves;

use std::io::Write;
use std::sync::Arc;

use maskwright_backend_cpu::limit::{Costs, ENDLESS, Steering};
use maskwright_backend_cpu::{Matcher, Tables, Vocabulary, bits};
use maskwright_backend_wgsl::device::{self, Batch, Compiled, Strided};
use maskwright_backend_wgsl::layout::NO_TOKEN;
use maskwright_backend_wgsl::twin::layout::status;
use maskwright_backend_wgsl::twin::{Capacity, FixedMachine, Program};
use maskwright_backend_wgsl::wgpu::{Device, Queue};
use maskwright_backend_wgsl::{RowSettings, Sizes};
use maskwright_ir::{Budget, random, text};

use self::reserves::{ROOMY, lift_limit, may_keep_more_readings};

const ROWS: usize = 48;
const STEPS: usize = 24;
const LIMITED_PARTS: &str = "start main rule main 0: call part -> 1  1: '2' -> 2  2: accept '3' -> 0
    rule part 0: call digits { within(3) } -> 1  1: accept
    leaf digits 0: '0'..'2' -> 1  1: accept '0'..'2' -> 1";

/// One row's grammar, on both machines of the CPU.
struct Reference {
    twin: FixedMachine,
    matcher: Matcher,
    /// A limit on a grammar with registers steers sooner than the matcher's, which then has none.
    steers_alone: bool,
    context: String,
}

fn vocabulary() -> Arc<Vocabulary> {
    let mut random = fastrand::Rng::with_seed(1);
    let mut digits = |_| (0..random.usize(2..7)).map(|_| b"0001112237"[random.usize(..10)]).collect();
    let tokens: Vec<Vec<u8>> = (b'0'..=b'9').map(|digit| vec![digit]).chain((0..60).map(&mut digits)).collect();
    Arc::new(Vocabulary::new(&tokens, &[70], &[], 75, 1 << 20))
}

/// Gives `row` the random module of `seed`, unless the batch cannot run it.
fn start(
    batch: &mut Batch,
    queue: &Queue,
    row: usize,
    seed: u64,
    setup: (&Arc<Vocabulary>, Capacity),
) -> Option<Reference> {
    let ((vocabulary, capacity), mut random) = (setup, fastrand::Rng::with_seed(seed));
    let module = match seed % 8 {
        // Each text of a limited part is followed by a `2`, which may also be the part's own.
        0 => text::parse(LIMITED_PARTS).unwrap(),
        _ => random::module(&mut |bound| random.u32(..bound)),
    };
    let context = format!("seed {seed}:\n{}", text::print(&module));
    let tables = Arc::new(Tables::emit(&maskwright_passes::optimize(module, &Budget::default()).unwrap()));
    let mut matcher = Matcher::new(Arc::clone(&tables), Arc::clone(vocabulary)).unwrap();
    let costs = Costs::with_whole_plans(&tables, vocabulary);
    let floor = Some(costs.start().floor).filter(|&floor| floor != ENDLESS && random.bool());
    let max_tokens = floor.map(|floor| (floor as usize + random.usize(..12)).saturating_sub(3));
    let steers_alone = !costs.is_flat();
    matcher.limit_tokens(max_tokens.filter(|_| !steers_alone), &Budget::default()).ok()?;

    let twin =
        Program::new(&tables, vocabulary).and_then(|program| FixedMachine::new(program.into(), capacity, max_tokens));
    let set = batch.set_row(queue, row, Some(&tables), RowSettings { max_tokens, ..RowSettings::default() });
    assert_eq!(twin.is_ok(), set.is_ok(), "{set:?} in {context}");
    Some(Reference { twin: twin.ok()?, matcher, steers_alone, context })
}

/// Returns how many rows narrowed.
fn compare(device: &Device, queue: &Queue, compiled: &Compiled, capacity: Capacity, rounds: usize) -> usize {
    let (vocabulary, mut random) = (vocabulary(), fastrand::Rng::with_seed(2));
    let (size, mask_words) = (vocabulary.size(), vocabulary.mask_words());
    let mut batch =
        Batch::new(device, compiled, Arc::clone(&vocabulary).into(), ROWS, Sizes { capacity, program_bytes: 1 << 22 })
            .unwrap();
    let [bitmask, logits, tokens] =
        [mask_words, size, 1].map(|width| device::buffer(device, ROWS * width, &[]).unwrap());
    let (mut seeds, mut narrowed) = (0.., 0);
    for _ in 0..rounds {
        let mut next =
            |row| seeds.find_map(|seed| start(&mut batch, queue, row, seed, (&vocabulary, capacity))).unwrap();
        let mut references: Vec<Reference> = (0..ROWS).map(&mut next).collect();
        for step in 0..STEPS {
            // The end token is seldom the highest.
            let scores: Vec<f32> = (0..ROWS * size).map(|at| random.f32() - f32::from(at % size == 70) * 0.8).collect();
            queue.write_buffer(&logits, 0, bytemuck::cast_slice(&scores));
            let mut encoder = device.create_command_encoder(&Default::default());
            batch.encode_bitmask(&mut encoder, Strided::dense(&bitmask)).unwrap();
            batch.encode_pick(&mut encoder, Strided::dense(&logits), Strided::dense(&tokens)).unwrap();
            batch.encode_advance(&mut encoder, Strided::dense(&tokens)).unwrap();
            queue.submit([encoder.finish()]);
            let [picked, statuses, masks] =
                [&tokens, batch.statuses(), &bitmask].map(|buffer| device::read(device, queue, buffer).unwrap());
            assert_eq!(statuses[ROWS], 0, "the driver cuts loops short");

            for (row, reference) in references.iter_mut().enumerate() {
                let (mask, scores) = (&masks[row * mask_words..][..mask_words], &scores[row * size..]);
                let best = bits::tokens(mask)
                    .max_by(|&a, &b| scores[a as usize].total_cmp(&scores[b as usize]).then(b.cmp(&a)));
                assert_eq!(picked[row], best.unwrap_or(NO_TOKEN), "the pick of step {step} in {}", reference.context);
                reference.check_step(mask, best, statuses[row]);
            }
        }
        narrowed += references.iter().filter(|reference| reference.twin.was_narrowed()).count();
    }
    narrowed
}

impl Reference {
    fn check_step(&mut self, mask: &[u32], token: Option<u32>, found: u32) {
        let Self { twin, matcher, steers_alone, context } = self;
        let place = format!("after {:?} in {context}", matcher.tokens());
        assert_eq!(mask, twin.allowed_tokens(), "the mask {place}");
        assert!(token.is_some() || matcher.tables().is_unsatisfiable(), "a dead end {place}");
        let mut exact = vec![0; mask.len()];
        matcher.fill_mask(&mut exact);
        if mask != exact && may_keep_more_readings(twin, matcher) {
            lift_limit(matcher);
            *steers_alone = true;
            matcher.fill_mask(&mut exact);
        }
        if found & (status::NARROWED | if *steers_alone { status::STEERED } else { 0 }) == 0 {
            assert_eq!(mask, exact, "narrowed in silence {place}");
        }
        if twin.was_narrowed() && !*steers_alone {
            // A row with fewer readings keeps less in reserve, so from here on the matcher has no limit.
            lift_limit(matcher);
            *steers_alone = true;
        }
        if !*steers_alone && found & status::NARROWED == 0 {
            let expected = match matcher.steering() {
                Steering::Untouched => 0,
                Steering::Shortened => status::STEERED,
                Steering::Decided => status::STEERED | status::DECIDED,
            };
            assert_eq!(found & (status::STEERED | status::DECIDED), expected, "the steering {place}");
        }
        assert!(token.is_none_or(|token| twin.step_token(token) && matcher.accept_token(token)));
        // The shaders refuse some tokens by a quicker way, which never runs out of room.
        let may_differ = twin.status() & status::NARROWED;
        assert_eq!(found & !status::DECIDED | may_differ, twin.status(), "the status {place}");
    }
}

#[test]
fn the_shaders_equal_their_twin() {
    let (device, queue) = match device::open() {
        Ok(opened) => opened,
        Err(error) if std::env::var_os("CI").is_some() => panic!("CI needs a GPU adapter: {error:?}"),
        // The harness would swallow `eprintln!`.
        Err(error) => return drop(writeln!(std::io::stderr(), "\nSKIPPED: THE SHADERS WERE NOT RUN: {error:?}")),
    };
    let rounds = 2 * std::env::var("MASKWRIGHT_TEST_SCALE").map_or(1, |scale| scale.parse().unwrap());
    let compiled = Compiled::default();
    let with_room = compare(&device, &queue, &compiled, ROOMY, rounds);
    let without = compare(&device, &queue, &compiled, Capacity { threads: 4, arena: 96, step: 160 }, rounds);
    assert!(with_room < without && with_room <= rounds * ROWS / 2, "{with_room} and {without} narrowed");
}
