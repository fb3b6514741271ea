//! The Llama architecture's forward pass, in F32. Activations have one row for each token.

use ndarray::linalg::{general_mat_mul, general_mat_vec_mul};
use ndarray::parallel::prelude::*;
use ndarray::{Array1, Array2, ArrayView2, ArrayViewMut1, ArrayViewMut2, Axis, s};

/// A long prompt goes through in pieces of so many tokens, which bounds the matrices of attention scores.
const PIECE: usize = 512;

/// The rows of a weight matrix that one thread takes at a time.
const BAND: usize = 96;

pub(crate) struct Network {
    pub embeddings: Array2<f32>,
    pub layers: Vec<Layer>,
    pub final_norm: Array1<f32>,
    /// `None` where the embeddings serve.
    pub unembeddings: Option<Array2<f32>>,
    pub epsilon: f32,
    /// One for each pair of values in a head.
    pub frequencies: Vec<f32>,
    /// How many tokens the sequence has.
    pub length: usize,
}

/// Each matrix has one row for each of its outputs.
pub(crate) struct Layer {
    pub attention_norm: Array1<f32>,
    pub query: Array2<f32>,
    pub key: Array2<f32>,
    pub value: Array2<f32>,
    pub output: Array2<f32>,
    pub feed_forward_norm: Array1<f32>,
    pub gate: Array2<f32>,
    pub up: Array2<f32>,
    pub down: Array2<f32>,
    /// The rows of the sequence so far.
    pub past_keys: Vec<f32>,
    pub past_values: Vec<f32>,
}

/// The sine and cosine of each pair's angle, for each new token.
type Turns = Array2<(f32, f32)>;

impl Network {
    pub fn reset(&mut self) {
        self.length = 0;
        for layer in &mut self.layers {
            layer.past_keys.clear();
            layer.past_values.clear();
        }
    }

    /// Appends `tokens`, and returns the logits of the token after them. `None` if there are none.
    pub fn forward(&mut self, tokens: &[u32]) -> Option<Vec<f32>> {
        let mut last = None;
        for piece in tokens.chunks(PIECE) {
            last = Some(self.read(piece).slice_move(s![-1.., ..]));
        }
        let last = normalized(&last?, &self.final_norm, self.epsilon);
        Some(linear(&last, self.unembeddings.as_ref().unwrap_or(&self.embeddings)).into_iter().collect())
    }

    fn read(&mut self, tokens: &[u32]) -> Array2<f32> {
        let turns = Turns::from_shape_fn((tokens.len(), self.frequencies.len()), |(token, pair)| {
            ((self.length + token) as f32 * self.frequencies[pair]).sin_cos()
        });
        self.length += tokens.len();
        let rows: Vec<usize> = tokens.iter().map(|&token| token as usize).collect();
        let mut state = self.embeddings.select(Axis(0), &rows);
        for layer in &mut self.layers {
            state += &layer.attend(&normalized(&state, &layer.attention_norm, self.epsilon), &turns);
            state += &layer.feed_forward(&normalized(&state, &layer.feed_forward_norm, self.epsilon));
        }
        state
    }
}

impl Layer {
    fn attend(&mut self, input: &Array2<f32>, turns: &Turns) -> Array2<f32> {
        let queries = rotated(linear(input, &self.query), turns);
        self.past_keys.extend(&rotated(linear(input, &self.key), turns));
        self.past_values.extend(&linear(input, &self.value));

        let (head_size, width) = (turns.ncols() * 2, self.key.nrows());
        let length = self.past_keys.len() / width;
        let [keys, values] = [&self.past_keys, &self.past_values]
            .map(|past| ArrayView2::from_shape((length, width), past).expect("whole rows were appended"));
        let heads_per_key = self.query.nrows() / width;

        let mut mixed = Array2::zeros(queries.dim());
        mixed.axis_chunks_iter_mut(Axis(1), head_size).into_par_iter().enumerate().for_each(|(head, mut mixed)| {
            let columns = |head: usize| s![.., head * head_size..(head + 1) * head_size];
            let shared = columns(head / heads_per_key);
            let mut scores = Array2::zeros((input.nrows(), length));
            multiply_transposed(queries.slice(columns(head)), keys.slice(shared), scores.view_mut());
            for (token, scores) in scores.rows_mut().into_iter().enumerate() {
                let (past, mut future) = scores.split_at(Axis(0), length - input.nrows() + token + 1);
                softmax(past, (head_size as f32).sqrt());
                future.fill(0.0);
            }
            general_mat_mul(1.0, &scores, &values.slice(shared), 0.0, &mut mixed);
        });
        linear(&mixed, &self.output)
    }

    fn feed_forward(&self, input: &Array2<f32>) -> Array2<f32> {
        let gates = linear(input, &self.gate).mapv_into(|gate| gate / (1.0 + (-gate).exp()));
        linear(&(gates * linear(input, &self.up)), &self.down)
    }
}

fn linear(input: &Array2<f32>, weights: &Array2<f32>) -> Array2<f32> {
    let mut output = Array2::zeros((input.nrows(), weights.nrows()));
    let bands = weights.axis_chunks_iter(Axis(0), BAND).into_par_iter();
    bands
        .zip(output.axis_chunks_iter_mut(Axis(1), BAND))
        .for_each(|(band, output)| multiply_transposed(input.view(), band, output));
    output
}

/// `product = left · rightᵀ`. A product of matrices first copies `right`, which one row does not repay.
fn multiply_transposed(left: ArrayView2<'_, f32>, right: ArrayView2<'_, f32>, mut product: ArrayViewMut2<'_, f32>) {
    if left.nrows() == 1 {
        general_mat_vec_mul(1.0, &right, &left.row(0), 0.0, &mut product.row_mut(0));
    } else {
        general_mat_mul(1.0, &left, &right.t(), 0.0, &mut product);
    }
}

/// Divides each row by its root mean square, and scales its columns by `weights`.
fn normalized(input: &Array2<f32>, weights: &Array1<f32>, epsilon: f32) -> Array2<f32> {
    let mut output = input * weights;
    for (mut output, input) in output.rows_mut().into_iter().zip(input.rows()) {
        output /= (input.dot(&input) / input.len() as f32 + epsilon).sqrt();
    }
    output
}

/// Turns each head by its token's position. Value `i` of a head's first half pairs with value `i` of its second.
fn rotated(mut heads: Array2<f32>, turns: &Turns) -> Array2<f32> {
    let half = turns.ncols();
    for (mut row, turns) in heads.rows_mut().into_iter().zip(turns.rows()) {
        for mut head in row.exact_chunks_mut(half * 2) {
            for (pair, (sine, cosine)) in turns.iter().enumerate() {
                let (x, y) = (head[pair], head[pair + half]);
                (head[pair], head[pair + half]) = (x * cosine - y * sine, x * sine + y * cosine);
            }
        }
    }
    heads
}

fn softmax(mut scores: ArrayViewMut1<'_, f32>, temperature: f32) {
    let highest = scores.fold(f32::NEG_INFINITY, |highest, &score| highest.max(score));
    scores.mapv_inplace(|score| ((score - highest) / temperature).exp());
    let sum = scores.sum();
    scores /= sum;
}
