// What the kernels are measured against, and a stand-in for a model. A row's length is a multiple of 4.

override TOKENS: u32;
const LANES = 256u;
// Each row is read by this many workgroups.
const PARTS = 16u;

struct Best {
    logit: f32,
    token: u32,
}

@group(0) @binding(0) var<storage, read_write> logit_quads: array<vec4<f32>>;
@group(0) @binding(0) var<storage, read_write> logits: array<f32>;
@group(0) @binding(1) var<storage, read_write> parts: array<Best>;
@group(0) @binding(2) var<storage, read_write> tokens: array<u32>;

var<workgroup> of_lanes: array<Best, LANES>;

fn better(a: Best, b: Best) -> Best {
    let wins = b.logit > a.logit;
    return Best(select(a.logit, b.logit, wins), select(a.token, b.token, wins));
}

@compute @workgroup_size(LANES)
fn argmax_of_parts(@builtin(workgroup_id) workgroup: vec3<u32>, @builtin(local_invocation_index) lane: u32) {
    var best = Best(-3e38, 0u);
    for (var quad = workgroup.x * LANES + lane; quad < TOKENS / 4u; quad += PARTS * LANES) {
        let loaded = logit_quads[workgroup.y * (TOKENS / 4u) + quad];
        best = better(better(best, Best(loaded.x, 4u * quad)), Best(loaded.y, 4u * quad + 1u));
        best = better(better(best, Best(loaded.z, 4u * quad + 2u)), Best(loaded.w, 4u * quad + 3u));
    }
    of_lanes[lane] = best;
    for (var half = LANES / 2u; half > 0u; half /= 2u) {
        workgroupBarrier();
        if lane < half {
            of_lanes[lane] = better(of_lanes[lane], of_lanes[lane + half]);
        }
    }
    if lane == 0u {
        parts[workgroup.y * PARTS + workgroup.x] = of_lanes[0];
    }
}

@compute @workgroup_size(1)
fn argmax_of_rows(@builtin(workgroup_id) workgroup: vec3<u32>) {
    var best = parts[workgroup.y * PARTS];
    for (var part = 1u; part < PARTS; part++) {
        best = better(best, parts[workgroup.y * PARTS + part]);
    }
    tokens[workgroup.y] = best.token;
}

// Lifts each row's token above all others, or puts it back.
@compute @workgroup_size(1)
fn favour(@builtin(workgroup_id) workgroup: vec3<u32>) {
    let logit = &logits[workgroup.y * TOKENS + tokens[workgroup.y]];
    *logit += select(64.0, -64.0, *logit >= 64.0);
}
