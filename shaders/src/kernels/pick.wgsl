// Finds the allowed token with the highest score, and tests a token only if it could be that one.
//
// One workgroup serves a row. Where many tokens are allowed, the leaders of the slices settle it. Where few are, their
// first two bytes find them. Each stage works through a list of ranges that the one before has left.

// Each lane tests the best leader of its slices.
const BEST_LEADERS = 0u;
// The other leaders that could win.
const OTHER_LEADERS = 1u;
// Notes the slices whose leader was refused and whose second could win.
const CONTESTS = 2u;
// The tokens of those slices.
const CONTESTED_TOKENS = 3u;
// Notes the nodes that the row may allow, of one byte and then of two.
const FIRST_BYTES = 4u;
const SECOND_BYTES = 5u;
// The tokens below those.
const SORTED_TOKENS = 6u;
const PICKED = 7u;

const MOST_CONTESTS = 8u;
const MOST_RANGES = 512u;

struct Plan {
    stage: u32,
    // Which of the two lists holds its ranges, and how many there are.
    list: u32,
    ranges: u32,
}

struct Candidate {
    token: u32,
    score: u32,
}

var<workgroup> shared_plan: Plan;
var<workgroup> range_lists: array<array<Range, MOST_RANGES>, 2>;
var<workgroup> noted_ranges: atomic<u32>;
var<workgroup> best_score: atomic<u32>;
var<workgroup> best_token: atomic<u32>;
// The highest score among the tokens that were refused, and how many those are.
var<workgroup> refused_score: atomic<u32>;
var<workgroup> refused_count: atomic<u32>;

var<private> plan: Plan;
var<private> lane_best: Candidate;
// The highest scores among the tokens that this lane found refused with each of these status bits.
const CAUSES = vec3(STATUS_NARROWED, STATUS_STEERED, STATUS_DECIDED);
var<private> lost_scores: vec3<u32>;
// For each slice of this lane, a bit: its leader was tested, and its leader was refused.
var<private> tested_leaders: u32;
var<private> refused_leaders: u32;

@compute @workgroup_size(LANES)
fn pick(@builtin(workgroup_id) workgroup: vec3<u32>, @builtin(local_invocation_index) lane: u32) {
    for (var index = workgroup.x; index < shape.rows; index += shape.workgroups) {
        select_row(index);
        lane_best = Candidate(NO_TOKEN, NO_SCORE);
        lost_scores = vec3(NO_SCORE);
        tested_leaders = 0u;
        refused_leaders = 0u;
        if lane == 0u {
            atomicStore(&best_score, NO_SCORE);
            atomicStore(&best_token, NO_TOKEN);
            plan_range(BEST_LEADERS, LANES);
            atomicStore(&refused_score, NO_SCORE);
            atomicStore(&refused_count, 0u);
            begin_with_exit();
            find_sources();
        }
        loop {
            let current = workgroupUniformLoad(&shared_plan);
            if current.stage == PICKED {
                break;
            }
            plan = current;
            run_stage(lane, workgroup.x * LANES + lane);
            workgroupBarrier();
            if lane == 0u {
                plan_next_stage();
            }
        }
        let best = atomicLoad(&best_score);
        if loops_are_whole() && lane_best.score == best {
            atomicMin(&best_token, lane_best.token);
        }
        let causes = select(vec3(0u), CAUSES, lost_scores > vec3(best));
        raise(causes.x | causes.y | causes.z);
        workgroupBarrier();
        if lane == 0u {
            words[row_words(index)] = atomicLoad(&best_token);
        }
    }
    _ = loops_are_whole();
}

// The exit is allowed, so no token below it needs a test. A row that follows a plan allows no other.
fn begin_with_exit() {
    let exit = exit_token();
    if exit != NO_TOKEN {
        lane_best = Candidate(exit, score_of(logit_bits(exit), noise_key(), exit));
        atomicStore(&best_score, lane_best.score);
        shared_plan.stage = select(BEST_LEADERS, PICKED, follows_plan());
    }
}

fn plan_range(stage: u32, count: u32) {
    range_lists[0][0] = Range(0u, count);
    shared_plan = Plan(stage, 0u, 1u);
}

fn plan_next_stage() {
    let noted = atomicExchange(&noted_ranges, 0u);
    shared_plan = Plan(plan.stage + 1u, 1u - plan.list, noted);
    let allows_few = (plan.stage == BEST_LEADERS && atomicLoad(&refused_count) == LANES)
        || (plan.stage == CONTESTS && noted > MOST_CONTESTS);
    if plan.stage == BEST_LEADERS && atomicLoad(&best_score) > atomicLoad(&refused_score) {
        // The highest token of all is allowed, as it mostly is where a model knows what to write.
        shared_plan.stage = PICKED;
    } else if allows_few {
        plan_range(FIRST_BYTES, FIRST_NODES);
    } else if plan.stage < CONTESTS {
        plan_range(plan.stage + 1u, SLICES);
    } else if plan.stage == CONTESTED_TOKENS || noted == 0u {
        shared_plan.stage = PICKED;
    } else if noted > MOST_RANGES {
        plan_range(SORTED_TOKENS, shape.sorted_count);
    }
}

fn note_range(first: u32, count: u32) {
    let position = atomicAdd(&noted_ranges, 1u);
    if position < MOST_RANGES {
        range_lists[1u - plan.list][position] = Range(first, count);
    }
}

// The lanes take the items of the ranges in turn.
fn run_stage(lane: u32, scratch_lane: u32) {
    let key = noise_key();
    var range = 0u;
    var offset = lane;
    loop {
        // Each lane finds work at its own pace, and then all test together.
        var candidate = Candidate(NO_TOKEN, NO_SCORE);
        var item = 0u;
        while range < plan.ranges && candidate.score == NO_SCORE {
            let current = range_lists[plan.list][range];
            if offset < current.count {
                item = current.first + offset;
                candidate = candidate_at(item, key);
                offset += LANES;
            } else {
                offset -= current.count;
                range++;
            }
        }
        if candidate.score == NO_SCORE {
            break;
        }
        if plan.stage == FIRST_BYTES || plan.stage == SECOND_BYTES {
            test_node(node(item));
        } else {
            test_token(candidate, scratch_lane);
        }
    }
}

// The token to test for an item of the stage. It has no score if there is nothing to test.
fn candidate_at(item: u32, key: vec2<u32>) -> Candidate {
    var candidate = Candidate(NO_TOKEN, NO_SCORE);
    switch plan.stage {
        case BEST_LEADERS: {
            for (var slice = item; slice < SLICES; slice += LANES) {
                let leaders = leaders_of(slice);
                if beats(leaders.score, leaders.token, candidate.score, candidate.token) {
                    candidate = Candidate(leaders.token, leaders.score);
                }
            }
        }
        case OTHER_LEADERS: {
            let leaders = leaders_of(item);
            candidate = Candidate(leaders.token, select(NO_SCORE, leaders.score, (tested_leaders & slice_bit(item)) == 0u));
        }
        case CONTESTS: {
            if (refused_leaders & slice_bit(item)) != 0u && leaders_of(item).second_score >= atomicLoad(&best_score) {
                note_range(item * slice_length(), slice_length());
            }
        }
        case FIRST_BYTES, SECOND_BYTES: {
            return Candidate(NO_TOKEN, NAN_SCORE);
        }
        default: {
            var token = item / slice_length() + item % slice_length() * SLICES;
            if plan.stage == SORTED_TOKENS {
                token = sorted_token(item);
            }
            if token < shape.tokens {
                candidate = Candidate(token, score_of(logit_bits(token), key, token));
            }
        }
    }
    let could_win = candidate.score >= atomicLoad(&best_score)
        && beats(candidate.score, candidate.token, lane_best.score, lane_best.token);
    return Candidate(candidate.token, select(NO_SCORE, candidate.score, could_win));
}

fn slice_length() -> u32 {
    return (shape.tokens + SLICES - 1u) / SLICES;
}

fn slice_bit(slice: u32) -> u32 {
    return 1u << (slice / LANES);
}

fn test_node(tested: Node) {
    // The end tokens lie below an empty prefix.
    let below = select(tested.tokens.count, tested.children.count, plan.stage == FIRST_BYTES);
    let is_empty = tested.prefix.start == tested.prefix.end;
    if below != 0u && (is_empty || quick_verdict_on(tested.prefix, ALL_THREADS) != REFUSED) {
        note_range(select(tested.tokens.first, tested.children.first, plan.stage == FIRST_BYTES), below);
    }
}

// Each test is slower than the one before, and a lane that needed no more may just have made it pointless.
fn test_token(candidate: Candidate, scratch_lane: u32) {
    let is_accepted = extractBits(accepted_word(candidate.token / 32u), candidate.token % 32u, 1u) != 0u;
    var verdict = select(UNSURE, ALLOWED, is_accepted);
    atomicMax(&best_score, select(NO_SCORE, candidate.score, is_accepted));
    if verdict == UNSURE && candidate.score >= atomicLoad(&best_score) {
        verdict = quick_verdict(candidate.token);
        atomicMax(&best_score, select(NO_SCORE, candidate.score, verdict == ALLOWED));
    }
    if verdict == UNSURE && candidate.score >= atomicLoad(&best_score) {
        verdict = trial_verdict(candidate.token, scratch_lane);
    }
    let bit = slice_bit(candidate.token % SLICES);
    tested_leaders |= bit;
    if verdict == ALLOWED {
        lane_best = candidate;
        atomicMax(&best_score, candidate.score);
    } else {
        refused_leaders |= bit;
        atomicMax(&refused_score, candidate.score);
        atomicAdd(&refused_count, 1u);
    }
    lost_scores = max(lost_scores, select(vec3(NO_SCORE), vec3(candidate.score), (vec3(verdict) & CAUSES) != vec3(0u)));
}
