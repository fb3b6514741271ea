//! What finishing takes, and the rule that says whether a token leaves enough for it.

/// As a number of tokens or bytes: no way to finish is known. Sums saturate here.
pub const ENDLESS: u32 = u32::MAX;

/// The tokens that are kept for each open text still owed, where the limit has room: a short sentence.
const FULL_SHARE: u32 = 16;

/// What finishing one rule takes, whatever the limit is.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Need {
    /// The tokens of its plan.
    pub floor: u32,
    /// How many more the dearest way through its closed choices takes. It is 0 just if nothing is left to choose.
    pub choices: u32,
    /// How many open texts are still to begin.
    pub texts: u32,
    /// The bytes of that dearest way.
    pub rank: u32,
}

impl Need {
    /// No way to finish is known.
    pub const ENDLESS: Self = Self { floor: ENDLESS, choices: 0, texts: 0, rank: 0 };

    /// Combines two needs field by field.
    pub(super) fn zip(self, other: Self, combine: impl Fn(u32, u32) -> u32) -> Self {
        Self {
            floor: combine(self.floor, other.floor),
            choices: combine(self.choices, other.choices),
            texts: combine(self.texts, other.texts),
            rank: combine(self.rank, other.rank),
        }
    }

    /// The most that any limit keeps for it above its floor.
    pub(super) fn most_above_floor(self) -> u32 {
        self.choices.saturating_add(self.texts.saturating_mul(FULL_SHARE))
    }

    /// The need of this and then `later`.
    pub fn then(self, later: Self) -> Self {
        self.zip(later, u32::saturating_add)
    }
}

/// What finishing takes under one limit.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Price {
    /// The tokens of the plan.
    pub floor: u32,
    /// The tokens with which the model still makes every choice.
    pub reserve: u32,
    /// The bytes of the dearest way.
    pub rank: u32,
    /// The same for the reading that has come furthest.
    pub least_rank: u32,
}

impl Price {
    /// The price of a text without any reading. It changes nothing in [`or`](Self::or).
    pub const UNREAD: Self = Self { floor: ENDLESS, reserve: 0, rank: 0, least_rank: ENDLESS };

    #[inline]
    pub(super) fn zip(self, other: Self, combine: impl Fn(u32, u32) -> u32) -> Self {
        Self {
            floor: combine(self.floor, other.floor),
            reserve: combine(self.reserve, other.reserve),
            rank: combine(self.rank, other.rank),
            least_rank: combine(self.least_rank, other.least_rank),
        }
    }

    /// The price of this and then `later`.
    #[inline]
    pub fn then(self, later: Self) -> Self {
        self.zip(later, u32::saturating_add)
    }

    /// The price of two readings of one text. Either can finish it, and the model may yet choose the dearer.
    #[inline]
    pub fn or(self, other: Self) -> Self {
        let Self { floor, least_rank, .. } = self.zip(other, u32::min);
        Self { floor, least_rank, ..self.zip(other, u32::max) }
    }

    /// The same, but a reading that cannot finish with `left` tokens gives way to one that can.
    ///
    /// This depends on which readings a machine has merged, so it serves only where parts have deadlines to miss.
    #[inline]
    pub fn or_within(self, other: Self, left: u32) -> Self {
        match (self.floor <= left, other.floor <= left) {
            (true, false) => self,
            (false, true) => other,
            _ => self.or(other),
        }
    }
}

/// How much of the full reserve one limit can afford.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, bytemuck::Pod, bytemuck::Zeroable)]
pub struct Shares {
    /// The part of [`Need::choices`] that is kept, in [`WHOLE`](Self::WHOLE)ths.
    pub choices: u32,
    /// The tokens that are kept for each open text.
    pub text: u32,
    /// The most tokens that are ever kept above the floor.
    pub cap: u32,
}

impl Shares {
    /// All of the choices.
    pub const WHOLE: u32 = 256;
    /// Counts are clamped to this before they are multiplied, so that 32 bits hold the products.
    pub const LARGEST_COUNT: u32 = 1 << 22;

    /// The cap depends on the limit alone, so a matcher knows that the limit is far without knowing any reserve.
    pub(super) fn cap(limit: u32) -> u32 {
        (limit - limit / 4).min((limit / 4).max(1024))
    }

    /// The shares under `limit` of a text that starts with the need `start`, in which no rule owes more than `texts`.
    ///
    /// Closed choices come first, with up to three quarters of what the floor leaves. The texts split the rest, and the
    /// first of them gets two shares more.
    pub(super) fn new(limit: u32, start: Need, texts: u32) -> Self {
        let (spare, cap) = (limit.saturating_sub(start.floor), Self::cap(limit));
        let kept = start.choices.min(spare - spare / 4).min(cap);
        let part = (u64::from(kept) * u64::from(Self::WHOLE)).checked_div(start.choices.into());
        let text = ((spare - kept) / texts.saturating_add(2)).min((cap - kept) / texts.max(1)).min(FULL_SHARE);
        Self { choices: part.map_or(Self::WHOLE, |part| part.max(1) as u32), text, cap }
    }

    /// The price of `need`. Its reserve is above its floor whenever anything is left to choose.
    #[inline]
    pub fn price(self, need: Need) -> Price {
        let choices = (need.choices.min(Self::LARGEST_COUNT) * self.choices).div_ceil(Self::WHOLE);
        let texts = need.texts.min(Self::LARGEST_COUNT) * self.text;
        let Need { floor, rank, .. } = need;
        Price { floor, reserve: floor.saturating_add(choices + texts), rank, least_rank: rank }
    }
}

/// What the next token may leave to do.
#[derive(Clone, Copy, Debug)]
pub struct Allowance {
    /// The tokens that are left after it.
    pub tokens: u32,
    /// [`Shares::cap`].
    pub cap: u32,
    /// The price before it.
    pub before: Price,
}

impl Allowance {
    /// Whether a token that leads to the price `after` is allowed. The exit is allowed besides.
    ///
    /// The floor must fit. So must the reserve, unless the token lowers a rank or the floor. In
    /// `{"note": "…", "then": "absolutely"}` a word of the note needs room for `absolutely`, but the quote that ends the
    /// note lowers the rank, and so does each token from there on. After free text, `Answer: absolutely` may be more of
    /// that text too, so it lowers only the least rank.
    ///
    /// Lowering any field of a price that is admitted keeps it admitted.
    #[inline]
    pub fn admits(self, after: Price) -> bool {
        let reserve = after.reserve.min(after.floor.saturating_add(self.cap));
        let Price { floor, rank, least_rank, .. } = self.before;
        let gets_on = after.floor < floor || after.rank < rank || after.least_rank < least_rank;
        after.floor <= self.tokens && (reserve <= self.tokens || gets_on)
    }
}
