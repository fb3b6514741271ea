//! The declared keys of an object as a trie over their bytes, and its states in the automaton.

use std::ops::Range;

use maskwright_ir::{ByteSet, EffectId, FilterId, Label, ModuleBuilder, Rule, RuleId, StateId};

use super::writer::Writer;
use crate::json_text::{self, KeyRest};

struct Node {
    byte: u8,
    parent: usize,
    /// The first node after its last descendant.
    end: usize,
    /// The key that ends here.
    key: Option<usize>,
    /// The ranks of the keys that end here or below.
    ranks: Range<u32>,
    /// The call that reads the rest of an undeclared key which leaves the trie here.
    leaving: Option<Label>,
}

/// The nodes are in preorder. A key is known by its index in the list given, and its rank is its place in byte order.
pub struct KeyTrie {
    nodes: Vec<Node>,
    node_of_key: Vec<usize>,
}

/// The states that read the keys which may come next at one position of the object.
///
/// Allowing one more key makes new states along its path and shares all others, so n optional keys cost O(n) states.
pub struct Version {
    /// For each node: its state, and the state after the closing quote there.
    states: Vec<(Option<StateId>, Option<StateId>)>,
    touched: Vec<usize>,
    /// The state after an undeclared key, if one may come.
    after_other_key: Option<StateId>,
}

/// The calls that leave a trie, which all objects of a schema share.
#[derive(Default)]
pub struct Exits {
    rest_of_key: Option<RuleId>,
    /// The filters for "anything but this ASCII byte", which most nodes need.
    all_but: Vec<Option<FilterId>>,
}

impl Exits {
    fn label(&mut self, place: KeyRest, taken: ByteSet, module: &mut ModuleBuilder) -> Option<Label> {
        let first_bytes = place.first_bytes() - taken;
        let add_leaf = |module: &mut ModuleBuilder| module.add(Rule::shared("rest of key", place.leaf()));
        if place != KeyRest::START {
            return (!first_bytes.is_empty())
                .then(|| Label::filtered_call(add_leaf(module), module.filter(first_bytes)));
        }
        let rule = *self.rest_of_key.get_or_insert_with(|| add_leaf(module));
        self.all_but.resize(128, None);
        let known =
            taken.iter().next().filter(|_| taken.len() == 1).and_then(|only| self.all_but.get_mut(usize::from(only)));
        let filter = *known.unwrap_or(&mut None).get_or_insert_with(|| module.filter(first_bytes));
        (!first_bytes.is_empty()).then_some(Label::filtered_call(rule, filter))
    }
}

impl KeyTrie {
    pub fn new<'a>(names: impl ExactSizeIterator<Item = &'a str>) -> Self {
        let (mut bytes, mut keys) = (Vec::with_capacity(16 * names.len()), Vec::with_capacity(names.len()));
        for (key, name) in names.enumerate() {
            let begin = bytes.len();
            json_text::spell(name, &mut bytes);
            keys.push((key, begin..bytes.len()));
        }
        keys.sort_unstable_by_key(|(_, range)| &bytes[range.clone()]);

        let node = |byte, parent, rank| Node { byte, parent, end: 0, key: None, ranks: rank..rank, leaving: None };
        let mut trie = Self { nodes: Vec::with_capacity(1 + bytes.len()), node_of_key: vec![0; keys.len()] };
        trie.nodes.push(node(b'"', 0, 0));
        let (mut previous, mut at): (&[u8], _) = (&[], 0);
        for (rank, (key, range)) in (0..).zip(keys) {
            let text = &bytes[range];
            let shared = text.iter().zip(previous).take_while(|(a, b)| a == b).count();
            (shared..previous.len()).for_each(|_| at = trie.leave(at, rank));
            for &byte in &text[shared..] {
                trie.nodes.push(node(byte, at, rank));
                at = trie.nodes.len() - 1;
            }
            (trie.nodes[at].key, trie.node_of_key[key], previous) = (Some(key), at, text);
        }
        (0..=previous.len()).for_each(|_| at = trie.leave(at, trie.node_of_key.len() as u32));
        trie
    }

    /// Ends the subtree of `node` before the key of rank `next`, and returns its parent.
    fn leave(&mut self, node: usize, next: u32) -> usize {
        (self.nodes[node].end, self.nodes[node].ranks.end) = (self.nodes.len(), next);
        self.nodes[node].parent
    }

    pub fn node_count(&self) -> usize {
        self.nodes.len()
    }

    pub fn rank(&self, key: usize) -> u32 {
        self.nodes[self.node_of_key[key]].ranks.start
    }

    fn children(&self, node: usize) -> impl Iterator<Item = usize> {
        let within = move |child: usize| (child < self.nodes[node].end).then_some(child);
        std::iter::successors(within(node + 1), move |&child| within(self.nodes[child].end))
    }

    /// Prepares for undeclared keys.
    pub fn add_exits(&mut self, exits: &mut Exits, module: &mut ModuleBuilder) {
        let mut places = vec![KeyRest::START; self.nodes.len()];
        for node in 0..self.nodes.len() {
            let mut taken: ByteSet = self.nodes[node].key.map(|_| b'"').into_iter().collect();
            for child in self.children(node) {
                taken.insert(self.nodes[child].byte);
                places[child] = places[node].step(self.nodes[child].byte);
            }
            self.nodes[node].leaving = exits.label(places[node], taken, module);
        }
    }

    /// A version that takes no declared key yet, and undeclared keys if there is a state for them.
    pub fn version(&self, after_other_key: Option<StateId>, writer: &mut Writer) -> Version {
        let mut version =
            Version { states: vec![(None, None); self.nodes.len()], touched: Vec::new(), after_other_key };
        if after_other_key.is_some() {
            (0..self.nodes.len()).rev().for_each(|node| self.write(node, &mut version, writer, |_| None, None));
        }
        version
    }

    /// Lets `version` take `key` too. Returns about how many edges that wrote.
    pub fn allow(&self, version: &mut Version, key: usize, after_key: StateId, writer: &mut Writer) -> usize {
        let (mut node, mut edges) = (self.node_of_key[key], 0);
        version.states[node].1 = Some(after_key);
        loop {
            self.write(node, version, writer, |_| None, None);
            edges += 1 + self.children(node).count();
            if node == 0 {
                return edges;
            }
            node = self.nodes[node].parent;
        }
    }

    /// The state that reads any key with a state in `after_keys`, guarded by effects.
    ///
    /// `guard` gives the effect for going on toward the keys of some ranks or, with `true`, for ending that one key.
    pub fn guarded(
        &self,
        after_keys: &[Option<StateId>],
        after_other_key: Option<StateId>,
        writer: &mut Writer,
        mut guard: impl FnMut(Range<u32>, bool) -> EffectId,
    ) -> Option<StateId> {
        let mut version =
            Version { states: vec![(None, None); self.nodes.len()], touched: Vec::new(), after_other_key };
        for (index, node) in self.nodes.iter().enumerate().rev() {
            version.states[index].1 = node.key.and_then(|key| after_keys[key]);
            let closing = version.states[index].1.map(|_| guard(node.ranks.start..node.ranks.start + 1, true));
            let is_open = after_other_key.is_some();
            if is_open || closing.is_some() || self.children(index).any(|child| version.states[child].0.is_some()) {
                // Where any key may come, or no key is left behind, there is nothing to test.
                let entering =
                    |child: &Node| (!is_open && child.ranks != node.ranks).then(|| guard(child.ranks.clone(), false));
                self.write(index, &mut version, writer, entering, closing);
            }
        }
        version.root()
    }

    /// Gives `node` a new state that leads to the present states of its children.
    fn write(
        &self,
        node: usize,
        version: &mut Version,
        writer: &mut Writer,
        mut entering: impl FnMut(&Node) -> Option<EffectId>,
        closing: Option<EffectId>,
    ) {
        let state = writer.state();
        let mut quote = version.states[node].1.map(|target| (Label { effect: closing, ..Label::byte(b'"') }, target));
        for child in self.children(node) {
            let (Some(target), child) = (version.states[child].0, &self.nodes[child]) else { continue };
            // The edges stay in the order of their bytes.
            quote
                .take_if(|_| child.byte > b'"')
                .inspect(|&(label, target)| writer.automaton.edge(state, label, target));
            writer.automaton.edge(state, Label { effect: entering(child), ..Label::byte(child.byte) }, target);
        }
        for (label, target) in quote.into_iter().chain(self.nodes[node].leaving.zip(version.after_other_key)) {
            writer.automaton.edge(state, label, target);
        }
        if version.states[node].0.replace(state).is_none() {
            version.touched.push(node);
        }
    }
}

impl Version {
    /// The state after the opening quote, if any key may come.
    pub fn root(&self) -> Option<StateId> {
        self.states[0].0
    }

    /// Takes no key any more.
    pub fn clear(&mut self) {
        self.touched.drain(..).for_each(|node| self.states[node] = (None, None));
        self.after_other_key = None;
    }
}
