//! Which moduli divide the digits read so far, as an automaton that grows on demand.

use foldhash::HashMap;

use super::Decimal;

/// Past this many states, a remainder in a register is cheaper than unrolling.
const MAX_STATES: usize = 1_200;

/// The digits so far, as far as divisibility goes.
#[derive(Clone, PartialEq, Eq, Hash)]
struct Residue {
    /// How many digits follow the point, once it is read. It stops at the finest scale.
    fraction: Option<u32>,
    /// For each modulus, the remainder by its coefficient; or nothing, once no digits can make a multiple.
    remainders: Vec<Option<u64>>,
}

/// What equivalent residues have in common.
type Class = (Option<u32>, Vec<Option<(u32, u64)>>);

/// State 0 is that of no digits.
pub(super) struct Residues<'a> {
    moduli: Vec<(&'a Decimal, u64)>,
    finest_scale: u32,
    /// A representative of each state, and its known moves on the ten digits and the point.
    states: Vec<(Residue, [Option<u32>; 11])>,
    state_of_class: HashMap<Class, u32>,
}

impl<'a> Residues<'a> {
    /// Fails on a modulus of more than 64 bits.
    pub fn new(moduli: impl Iterator<Item = &'a Decimal>) -> Option<Self> {
        let with_coefficient = |modulus: &'a Decimal| Some((modulus, modulus.coefficient().try_into().ok()?));
        let mut moduli: Vec<_> = moduli.map(with_coefficient).collect::<Option<_>>()?;
        moduli.sort_unstable();
        moduli.dedup();
        let finest_scale = moduli.iter().map(|(modulus, _)| modulus.scale()).max().unwrap_or(0);
        let start = Residue { fraction: None, remainders: vec![Some(0); moduli.len()] };
        let mut residues = Self { moduli, finest_scale, states: Vec::new(), state_of_class: HashMap::default() };
        residues.intern(start)?;
        Some(residues)
    }

    /// The state after a digit, or after the point, which is 10. Fails when there are too many states.
    pub fn step(&mut self, state: u32, symbol: u8) -> Option<u32> {
        let (residue, moves) = &self.states[state as usize];
        if let known @ Some(_) = moves[usize::from(symbol)] {
            return known;
        }
        let mut next = residue.clone();
        if symbol == 10 {
            next.fraction = Some(0);
        } else {
            for (remainder, &(modulus, coefficient)) in next.remainders.iter_mut().zip(&self.moduli) {
                *remainder = if next.fraction.is_some_and(|digits| digits >= modulus.scale()) {
                    remainder.filter(|&remainder| remainder == 0 && symbol == 0)
                } else {
                    remainder.map(|remainder| append(remainder, symbol, coefficient))
                };
            }
            next.fraction = next.fraction.map(|digits| self.finest_scale.min(digits + 1));
        }
        let target = self.intern(next);
        self.states[state as usize].1[usize::from(symbol)] = target;
        target
    }

    /// Whether `modulus` divides the number that ends in `state`.
    pub fn divides(&self, modulus: &Decimal, state: u32) -> bool {
        let residue = &self.states[state as usize].0;
        // 64 zeros supply every factor of 2 and 5 that a coefficient can have.
        let zeros = modulus.scale().saturating_sub(residue.fraction.unwrap_or(0)).min(64);
        self.moduli.iter().zip(&residue.remainders).any(|(&(known, coefficient), remainder)| {
            known == modulus && remainder.is_some_and(|r| (0..zeros).fold(r, |r, _| append(r, 0, coefficient)) == 0)
        })
    }

    fn intern(&mut self, residue: Residue) -> Option<u32> {
        let classes = residue.remainders.iter().zip(&self.moduli);
        let classes = classes.map(|(remainder, &(_, modulus))| Some(shortest_completion((*remainder)?, modulus)));
        let fresh = self.states.len() as u32;
        let state = *self.state_of_class.entry((residue.fraction, classes.collect())).or_insert(fresh);
        if state == fresh {
            self.states.push((residue, [None; 11]));
        }
        (self.states.len() <= MAX_STATES + 2 * self.finest_scale as usize).then_some(state)
    }
}

fn append(remainder: u64, digit: u8, modulus: u64) -> u64 {
    ((u128::from(remainder) * 10 + u128::from(digit)) % u128::from(modulus)) as u64
}

/// The fewest digits that make a multiple, and their least value. Remainders that agree in this agree in every
/// completion, so multiples of a million need seven states.
fn shortest_completion(remainder: u64, modulus: u64) -> (u32, u64) {
    let (mut digits, mut missing) = (0, (modulus - remainder) % modulus);
    while u128::from(missing) >= 10u128.pow(digits) {
        (digits, missing) = (digits + 1, append(missing, 0, modulus));
    }
    (digits, missing)
}
