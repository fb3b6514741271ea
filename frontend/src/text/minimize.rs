//! Trimming, and minimization by Valmari and Lehtinen's refinement of states and steps in turn.

use foldhash::HashMap;
use maskwright_ir::{Budget, Exceeded};

use super::Alphabet;
use super::graph::{DEAD, Graph, Step};

impl Graph {
    /// This graph without the states that cannot finish.
    pub fn trim(self) -> Self {
        let (sources, arrivals) = (self.sources(), self.arrivals());
        let mut live = self.accepts.clone();
        let mut pending: Vec<u32> = self.states().filter(|&state| self.accepts(state)).collect();
        while let Some(state) = pending.pop() {
            for &step in arrivals.of(state) {
                let source = sources[step as usize];
                if !std::mem::replace(&mut live[source as usize], true) {
                    pending.push(source);
                }
            }
        }
        if !live[0] {
            return Self::constant(false);
        }
        if !live.contains(&false) {
            return self;
        }
        let blocks: Vec<u32> = self.states().map(|state| if live[state as usize] { state } else { DEAD }).collect();
        let classes: Vec<u32> = (0..self.alphabet.len() as u32).collect();
        self.quotient(&blocks, self.alphabet.clone(), &classes)
    }

    /// The one smallest form of a trimmed, deterministic graph: equal languages give equal graphs.
    pub fn minimize(&self, budget: &Budget) -> Result<Self, Exceeded> {
        budget.spend(16 * (self.state_count() + self.steps.len()))?;
        let (sources, arrivals) = (self.sources(), self.arrivals());
        let mut blocks = Partition::new(Groups::new(2, self.accepts.iter().map(|&accepts| accepts.into())));
        let mut cords = Partition::new(Groups::new(self.alphabet.len(), self.steps.iter().map(|step| step.class)));
        let (mut block, mut cord) = (1, 0);
        while cord < cords.parts.len() {
            cords.members(cord).iter().for_each(|&step| blocks.mark(sources[step as usize]));
            blocks.split();
            cord += 1;
            while block < blocks.parts.len() {
                blocks.members(block).iter().flat_map(|&state| arrivals.of(state)).for_each(|&step| cords.mark(step));
                cords.split();
                block += 1;
            }
        }

        // Classes that every state treats alike become one.
        let by_class = Groups::new(self.alphabet.len(), self.steps.iter().map(|step| step.class));
        let behaviour =
            |&step: &u32| (sources[step as usize], blocks.part_of[self.steps[step as usize].target as usize]);
        let behaviours: Vec<(u32, u32)> = by_class.members.iter().map(behaviour).collect();
        let mut first_alike = HashMap::default();
        let alike = |class| *first_alike.entry(&behaviours[by_class.span(class)]).or_insert(class);
        let alike: Vec<u32> = (0..self.alphabet.len() as u32).map(alike).collect();
        let runs = self.alphabet.runs().map(|(first, last, class)| (first, last, alike[class as usize]));
        let (alphabet, classes) = Alphabet::from_labelled(runs, alike.len());
        Ok(self.quotient(&blocks.part_of, alphabet, &classes))
    }

    /// Merges the states of each block and renames the classes, dropping what maps to [`DEAD`].
    fn quotient(&self, blocks: &[u32], alphabet: Alphabet, classes: &[u32]) -> Self {
        let mut graph = Self::new(alphabet);
        let (mut kept, mut state_of_block) = (vec![0], vec![DEAD; self.state_count()]);
        state_of_block[blocks[0] as usize] = 0;
        let mut steps = Vec::new();
        while let Some(&state) = kept.get(graph.state_count()) {
            for step in self.steps(state) {
                let (class, block) = (classes[step.class as usize], blocks[step.target as usize]);
                if class != DEAD && block != DEAD {
                    let target = &mut state_of_block[block as usize];
                    if *target == DEAD {
                        *target = kept.len() as u32;
                        kept.push(step.target);
                    }
                    steps.push(Step { class, target: *target });
                }
            }
            steps.sort_unstable();
            graph.push_state(self.accepts(state), steps.drain(..));
        }
        graph
    }

    /// For each step, the state that it leaves.
    fn sources(&self) -> Vec<u32> {
        let mut sources = Vec::with_capacity(self.steps.len());
        self.states().for_each(|state| sources.extend(self.steps(state).iter().map(|_| state)));
        sources
    }

    /// For each state, the steps that enter it.
    fn arrivals(&self) -> Groups {
        Groups::new(self.state_count(), self.steps.iter().map(|step| step.target))
    }
}

/// The numbers from 0 up, grouped by a key.
struct Groups {
    offsets: Vec<u32>,
    members: Vec<u32>,
}

impl Groups {
    fn new(count: usize, keys: impl ExactSizeIterator<Item = u32> + Clone) -> Self {
        let mut offsets = vec![0; count + 2];
        keys.clone().for_each(|key| offsets[key as usize + 2] += 1);
        (2..offsets.len()).for_each(|index| offsets[index] += offsets[index - 1]);
        let mut members = vec![0; keys.len()];
        for (member, key) in (0..).zip(keys) {
            members[offsets[key as usize + 1] as usize] = member;
            offsets[key as usize + 1] += 1;
        }
        offsets.pop();
        Self { offsets, members }
    }

    fn span(&self, key: u32) -> std::ops::Range<usize> {
        self.offsets[key as usize] as usize..self.offsets[key as usize + 1] as usize
    }

    fn of(&self, key: u32) -> &[u32] {
        &self.members[self.span(key)]
    }
}

/// A run of a partition's members, of which those before `unmarked` are marked.
#[derive(Clone, Copy)]
struct Part {
    start: u32,
    unmarked: u32,
    end: u32,
}

/// A partition that is refined by marking members, then splitting each part into its marked and unmarked ones.
struct Partition {
    members: Vec<u32>,
    position_of: Vec<u32>,
    part_of: Vec<u32>,
    parts: Vec<Part>,
    touched: Vec<u32>,
}

impl Partition {
    fn new(Groups { offsets, members }: Groups) -> Self {
        let filled = offsets.windows(2).filter(|span| span[0] < span[1]);
        let parts: Vec<Part> = filled.map(|span| Part { start: span[0], unmarked: span[0], end: span[1] }).collect();
        let (mut position_of, mut part_of) = (vec![0; members.len()], vec![0; members.len()]);
        for (index, part) in (0..).zip(&parts) {
            for position in part.start..part.end {
                let member = members[position as usize] as usize;
                (position_of[member], part_of[member]) = (position, index);
            }
        }
        Self { members, position_of, part_of, parts, touched: Vec::new() }
    }

    fn members(&self, part: usize) -> &[u32] {
        &self.members[self.parts[part].start as usize..self.parts[part].end as usize]
    }

    /// Marks a member that is not marked yet.
    fn mark(&mut self, member: u32) {
        let index = self.part_of[member as usize];
        let part = &mut self.parts[index as usize];
        if part.unmarked == part.start {
            self.touched.push(index);
        }
        let (position, displaced) = (self.position_of[member as usize], self.members[part.unmarked as usize]);
        self.members.swap(position as usize, part.unmarked as usize);
        self.position_of.swap(member as usize, displaced as usize);
        part.unmarked += 1;
    }

    /// The smaller side becomes the new part, so a member moves only a logarithmic number of times.
    fn split(&mut self) {
        while let Some(index) = self.touched.pop() {
            let Part { start, unmarked, end } = self.parts[index as usize];
            let marked = Part { start, unmarked: start, end: unmarked };
            let rest = Part { start: unmarked, unmarked, end };
            let (smaller, larger) = if unmarked - start < end - unmarked { (marked, rest) } else { (rest, marked) };
            self.parts[index as usize] = larger;
            if smaller.start < smaller.end {
                for &member in &self.members[smaller.start as usize..smaller.end as usize] {
                    self.part_of[member as usize] = self.parts.len() as u32;
                }
                self.parts.push(smaller);
            }
        }
    }
}
