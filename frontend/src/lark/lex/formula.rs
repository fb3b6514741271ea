//! Boolean formulas over numbered atoms, as binary decision diagrams: equivalent formulas are equal.

use foldhash::{HashMap, HashSet};
use maskwright_ir::{Budget, Exceeded};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) struct Formula(u32);

impl Formula {
    pub const FALSE: Self = Self(0);
    pub const TRUE: Self = Self(1);

    /// Its value, if it has no atoms.
    pub fn constant(self) -> Option<bool> {
        (self <= Self::TRUE).then_some(self == Self::TRUE)
    }
}

/// `if atom { then } else { otherwise }`, where both branches test only higher atoms.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Test {
    pub atom: u32,
    pub then: Formula,
    pub otherwise: Formula,
}

pub(super) struct Formulas<'a> {
    budget: &'a Budget,
    /// The first test and the depth of each formula that is not a constant.
    tests: Vec<(Test, usize)>,
    formula_of_test: HashMap<Test, Formula>,
    chosen: HashMap<[Formula; 3], Formula>,
}

impl<'a> Formulas<'a> {
    pub fn new(budget: &'a Budget) -> Self {
        Self { budget, tests: Vec::new(), formula_of_test: HashMap::default(), chosen: HashMap::default() }
    }

    /// The first test of a formula that is not a constant.
    pub fn test(&self, formula: Formula) -> Option<Test> {
        Some(self.tests[formula.0.checked_sub(2)? as usize].0)
    }

    /// Whether some atom occurs in both.
    pub fn share_an_atom(&self, left: Formula, right: Formula) -> bool {
        self.test(left).is_some() && !self.atoms(left).is_disjoint(&self.atoms(right))
    }

    pub fn atoms(&self, formula: Formula) -> HashSet<u32> {
        let (mut tests, mut pending) = (HashSet::default(), vec![formula]);
        while let Some(formula) = pending.pop() {
            let fresh = self.test(formula).filter(|&test| tests.insert(test));
            pending.extend(fresh.into_iter().flat_map(|test| [test.then, test.otherwise]));
        }
        tests.iter().map(|test| test.atom).collect()
    }

    pub fn atom(&mut self, atom: u32) -> Result<Formula, Exceeded> {
        self.intern(Test { atom, then: Formula::TRUE, otherwise: Formula::FALSE })
    }

    pub fn and(&mut self, left: Formula, right: Formula) -> Result<Formula, Exceeded> {
        self.choose(left, right, Formula::FALSE)
    }

    pub fn or(&mut self, left: Formula, right: Formula) -> Result<Formula, Exceeded> {
        self.choose(left, Formula::TRUE, right)
    }

    pub fn unless(&mut self, formula: Formula, exception: Formula) -> Result<Formula, Exceeded> {
        self.choose(exception, Formula::FALSE, formula)
    }

    /// `if condition { then } else { otherwise }`, of which every other operation is a case.
    ///
    /// It splits all three on their lowest atom and chooses in both halves. So atoms rise along every path and no test
    /// has equal branches, which is what makes equivalent formulas equal: `(a and b) or (a unless b)` comes out as `a`.
    pub fn choose(&mut self, condition: Formula, then: Formula, otherwise: Formula) -> Result<Formula, Exceeded> {
        let parts = [condition, then, otherwise];
        match parts {
            [Formula::TRUE, ..] => return Ok(then),
            [Formula::FALSE, ..] => return Ok(otherwise),
            [_, Formula::TRUE, Formula::FALSE] => return Ok(condition),
            _ if then == otherwise => return Ok(then),
            _ => {}
        }
        if let Some(&known) = self.chosen.get(&parts) {
            return Ok(known);
        }
        self.budget.spend(50)?;
        let atom = parts.iter().filter_map(|&part| self.test(part)).fold(u32::MAX, |least, test| least.min(test.atom));
        let [a, b, c] = parts.map(|part| {
            self.test(part).filter(|test| test.atom == atom).unwrap_or(Test { atom, then: part, otherwise: part })
        });
        let then = self.choose(a.then, b.then, c.then)?;
        let otherwise = self.choose(a.otherwise, b.otherwise, c.otherwise)?;
        let formula = if then == otherwise { then } else { self.intern(Test { atom, then, otherwise })? };
        self.chosen.insert(parts, formula);
        Ok(formula)
    }

    fn intern(&mut self, test: Test) -> Result<Formula, Exceeded> {
        let depth_of = |formula: Formula| formula.0.checked_sub(2).map_or(0, |index| self.tests[index as usize].1);
        let depth = 1 + depth_of(test.then).max(depth_of(test.otherwise));
        // Work on formulas recurses, a few frames for each test on a path.
        self.budget.check_nesting(8 * depth)?;
        Ok(*self.formula_of_test.entry(test).or_insert_with(|| {
            self.tests.push((test, depth));
            Formula(self.tests.len() as u32 + 1)
        }))
    }
}
