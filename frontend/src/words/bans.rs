//! A search for banned words and phrases, one character at a time.
//!
//! Text and bans alike are read as **signs**: folded characters, one blank for each run of spaces, and a sign before and
//! after each run of letters. `Sword  fight!` reads `⟨sword⟩ ⟨fight⟩!`. A text holds a ban as whole words exactly when its
//! signs hold the ban's, which an Aho-Corasick search finds.

use std::collections::{BTreeMap, VecDeque};

use maskwright_ir::{Budget, Exceeded};

use super::characters::{Role, fold, unfold};
use crate::{Diagnostic, Kind};

const ROOT: usize = 0;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Sign {
    WordBegins,
    WordEnds,
    Character(char),
}

/// The signs of `character`, which has `role` and follows one with the role `previous`.
fn signs(previous: Role, role: Role, character: char) -> impl Iterator<Item = Sign> {
    let edge = match (previous == Role::Letter, role == Role::Letter) {
        (false, true) => Some(Sign::WordBegins),
        (true, false) => Some(Sign::WordEnds),
        _ => None,
    };
    let is_further_space = (previous, role) == (Role::Space, Role::Space);
    edge.into_iter().chain(fold(character).filter(move |_| !is_further_space).map(Sign::Character))
}

#[derive(Default)]
struct Node {
    children: BTreeMap<Sign, usize>,
    /// The node of its longest proper suffix.
    suffix: usize,
    /// Whether it ends with a ban.
    is_banned: bool,
}

/// All that matters of a text that holds no ban yet.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Progress {
    /// Its longest suffix that begins a ban.
    node: usize,
    /// The role of its last character.
    pub role: Role,
}

impl Progress {
    /// After a character with `role` that is part of no ban.
    pub fn clear(role: Role) -> Self {
        Self { node: ROOT, role }
    }
}

pub struct Bans<'a> {
    nodes: Vec<Node>,
    budget: &'a Budget,
}

impl<'a> Bans<'a> {
    pub fn new(bans: &[String], budget: &'a Budget) -> Result<Self, Diagnostic> {
        budget.check_source(bans.iter().map(String::len).sum())?;
        let mut this = Self { nodes: vec![Node::default()], budget };
        for (index, ban) in bans.iter().enumerate() {
            budget.spend(80 * (1 + ban.len()))?;
            let ban =
                ban.trim_matches(|character| character == '\u{FEFF}' || Role::Other.then(character) == Role::Space);
            if ban.is_empty() {
                return Err(Diagnostic::new(Kind::Invalid, format!("the ban at index {index} is blank")));
            }
            this.add(ban);
        }
        let mut queue = VecDeque::from_iter(this.nodes[ROOT].children.values().copied());
        while let Some(node) = queue.pop_front() {
            for (sign, child) in this.nodes[node].children.clone() {
                let suffix = this.step(this.nodes[node].suffix, sign)?;
                this.nodes[child].suffix = suffix;
                this.nodes[child].is_banned |= this.nodes[suffix].is_banned;
                queue.push_back(child);
            }
        }
        Ok(this)
    }

    fn add(&mut self, ban: &str) {
        let (mut all, mut role) = (Vec::new(), Role::Space);
        for character in ban.chars() {
            all.extend(signs(role, role.then(character), character));
            role = role.then(character);
        }
        all.extend((role == Role::Letter).then_some(Sign::WordEnds));
        let end = all.into_iter().fold(ROOT, |node, sign| {
            let count = self.nodes.len();
            let child = *self.nodes[node].children.entry(sign).or_insert(count);
            self.nodes.resize_with(count.max(child + 1), Node::default);
            child
        });
        self.nodes[end].is_banned = true;
    }

    fn step(&self, mut node: usize, sign: Sign) -> Result<usize, Exceeded> {
        loop {
            self.budget.spend(4)?;
            match self.nodes[node].children.get(&sign) {
                Some(&child) => return Ok(child),
                None if node == ROOT => return Ok(ROOT),
                None => node = self.nodes[node].suffix,
            }
        }
    }

    /// `None` if `character` completes a ban.
    pub fn read(&self, from: Progress, character: char) -> Result<Option<Progress>, Exceeded> {
        let (mut node, role) = (from.node, from.role.then(character));
        for sign in signs(from.role, role, character) {
            node = self.step(node, sign)?;
            if self.nodes[node].is_banned {
                return Ok(None);
            }
        }
        Ok(Some(Progress { node, role }))
    }

    /// Whether the last word would complete a ban if it ended here, as `damn` does on the way to `damnation`.
    pub fn needs_letter(&self, at: Progress) -> Result<bool, Exceeded> {
        Ok(at.role == Role::Letter && self.nodes[self.step(at.node, Sign::WordEnds)?].is_banned)
    }

    /// The progress that reads every character as `at` does, but for its [`exceptions`](Self::exceptions) and its
    /// [need of a letter](Self::needs_letter). Without one, every other character leaves the text clear.
    pub fn fallback(&self, at: Progress) -> Option<Progress> {
        (at.node != ROOT).then(|| Progress { node: self.nodes[at.node].suffix, ..at })
    }

    /// The characters that go on with a ban from `at` itself.
    pub fn exceptions(&self, at: Progress) -> impl Iterator<Item = char> {
        let node = &self.nodes[at.node];
        let edge = if at.role == Role::Letter { Sign::WordEnds } else { Sign::WordBegins };
        let past_edge = node.children.get(&edge).into_iter().flat_map(|&child| self.nodes[child].children.keys());
        let further_space = (at.role == Role::Space).then_some(' ');
        let folded = node.children.keys().chain(past_edge).filter_map(|sign| match *sign {
            Sign::Character(character) => Some(character),
            _ => None,
        });
        folded.chain(further_space).flat_map(unfold)
    }
}
