//! The shaders agree with their twin and with the CPU's matcher.

use std::sync::{Arc, LazyLock, Mutex, PoisonError};

use maskwright::gpu::{BatchOptions, GpuBatch, GpuDevice, GpuError, NO_TOKEN, RowOptions, RowStatus};
use maskwright::{Grammar, Matcher};
use maskwright_backend_cpu::limit::Refusal;
use maskwright_backend_cpu::{Tables, Vocabulary, bits};
use maskwright_backend_wgsl::twin::{Capacity, FixedMachine, Program, Unfit};

use crate::Outcome;
use crate::choices::Choices;
use crate::generate::tokens::END;
use crate::generate::{self, Source};
use crate::walk::{self, VOCABULARY};

/// Room to spare, and so little that a few levels of nesting or a few threads fill it.
const CAPACITIES: [Capacity; 2] =
    [Capacity { threads: 48, arena: 4096, step: 480 }, Capacity { threads: 4, arena: 120, step: 100 }];

const STEPS: usize = 16;

static DEVICE: LazyLock<GpuDevice> = LazyLock::new(|| GpuDevice::open().expect("this property needs a device"));
/// One row at each capacity.
static BATCHES: LazyLock<Mutex<[GpuBatch; 2]>> = LazyLock::new(|| {
    Mutex::new(CAPACITIES.map(|Capacity { threads, arena, step }| {
        let options = BatchOptions::new().threads(threads).arena_words(arena).step_words(step).grammar_bytes(1 << 22);
        DEVICE.batch(&VOCABULARY, 1, options).unwrap()
    }))
});
static TWIN_VOCABULARY: LazyLock<Arc<Vocabulary>> = LazyLock::new(|| {
    let tokens: Vec<_> = (0..VOCABULARY.size() as u32).map(|token| VOCABULARY.token(token).unwrap()).collect();
    Arc::new(Vocabulary::new(&tokens, &[END], &[], tokens.len(), 1 << 24))
});

/// The shaders' masks equal those of the fixed machine on the CPU. They equal a matcher's until the row says that it was
/// narrowed, and are then a subset that is never empty. A pick is the best token of the mask. Under a limit
/// on tokens, which the matcher does not share, the same holds until the row steers, and the text ends in time.
pub fn gpu(input: &[u8]) -> Outcome {
    let mut choices = Choices::new(input);
    let (mut rng, which, source) = (choices.rng(), choices.below(2) as usize, Source::new(&mut choices));
    let Some(grammar) = source.grammar().filter(|grammar| !grammar.is_unsatisfiable()) else { return Outcome::Refused };
    let batch = &mut BATCHES.lock().unwrap_or_else(PoisonError::into_inner)[which];
    let mut matcher = Matcher::new(&grammar, &VOCABULARY).unwrap();
    let limit = rng.bool().then(|| rng.usize(..STEPS));
    let Some((mut twin, limit)) = twin(&source, CAPACITIES[which], limit) else { return Outcome::Refused };
    if !start(batch, &grammar, limit) {
        return Outcome::Refused;
    }

    let mut token = NO_TOKEN;
    for taken in 0..STEPS {
        let logits: Vec<f32> = (0..VOCABULARY.size()).map(|_| rng.i8(..).into()).collect();
        let (mask, picked, status) = step(batch, token, &logits);
        let (exact, place) =
            (walk::allowed(&mut matcher), format!("after `{}` under {source:?}", walk::text_of(&matcher)));
        assert_eq!(mask, Vec::from_iter(bits::tokens(&twin.allowed_tokens())), "{place}");
        assert!(
            !status.was_rejected() && !mask.is_empty() && mask.iter().all(|token| exact.contains(token)),
            "{place}"
        );
        let is_exact = mask == exact && status.is_complete() == matcher.is_complete();
        assert!(status.was_narrowed() || status.was_steered() || is_exact, "{place}");
        assert!(limit != Some(taken) || mask == [END], "late {place}");
        let best = mask.iter().rev().max_by(|&&a, &&b| logits[a as usize].total_cmp(&logits[b as usize]));
        assert_eq!(Some(&picked), best, "{place}");

        // Opening an array or an object fills the arena soonest.
        let opener = [b'[', b'{'].map(u32::from).into_iter().find(|token| mask.contains(token) && rng.bool());
        let Some(next) = opener.or_else(|| walk::some_token(&mask, &mut rng)) else { break };
        token = next;
        assert!(matcher.accept_token(token) && twin.step_token(token), "token {token} {place}");
    }
    Outcome::Checked
}

/// Returns false if the grammar does not fit the batch.
fn start(batch: &mut GpuBatch, grammar: &Grammar, limit: Option<usize>) -> bool {
    batch.set_row_with(DEVICE.queue(), 0, None, RowOptions::new()).unwrap();
    match batch.set_row_with(
        DEVICE.queue(),
        0,
        Some(grammar),
        limit.into_iter().fold(RowOptions::new(), RowOptions::max_tokens),
    ) {
        Err(GpuError::StateTooSmall { .. } | GpuError::GrammarsFull { .. } | GpuError::Unsupported(_)) => false,
        result => result.map(|()| true).unwrap(),
    }
}

/// The fixed machine, and its limit: the least that it takes, if `limit` is below that.
fn twin(source: &Source, capacity: Capacity, limit: Option<usize>) -> Option<(FixedMachine, Option<usize>)> {
    let tables = Tables::emit(&maskwright_passes::optimize(source.module()?, &generate::budget()).ok()?);
    let program = Arc::new(Program::new(&Arc::new(tables), &TWIN_VOCABULARY).ok()?);
    let start = |limit| FixedMachine::new(Arc::clone(&program), capacity, limit).map(|twin| (twin, limit));
    match start(limit) {
        Err(Unfit::Limit(Refusal::Whole(refusal))) => start(refusal.needed).ok(),
        started => started.ok(),
    }
}

/// Gives the row `token`, and returns its mask, its pick and its status.
fn step(batch: &GpuBatch, token: u32, logits: &[f32]) -> (Vec<u32>, u32, RowStatus) {
    let buffers = [DEVICE.upload(&[token]), DEVICE.buffer(VOCABULARY.bitmask_words()), DEVICE.upload(logits)];
    let ([tokens, mask, scores], mut encoder) = (buffers.map(Result::unwrap), DEVICE.encoder());
    batch.encode_advance(&mut encoder, &tokens).unwrap();
    batch.encode_bitmask(&mut encoder, &mask).unwrap();
    batch.encode_pick(&mut encoder, &scores, &tokens).unwrap();
    let [mask, picked, statuses] = DEVICE.submit_and_read(encoder, [&mask, &tokens, batch.status_buffer()]).unwrap();
    (bits::tokens(&mask).collect(), picked[0], RowStatus::decode(&statuses).unwrap()[0])
}
