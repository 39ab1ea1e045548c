//! Where a value came from.

use crate::plan::{ChangeId, LookupId};
use crate::source::syntax::Span;
use crate::verdict::{CauseId, Verdict};

/// Something that went into a value.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Mark {
    /// A data source that is read only at apply.
    Deferred {
        change: ChangeId,
    },
    /// The old value of something noisy was assumed.
    Noise {
        cause: CauseId,
        verdict: Verdict,
        change: ChangeId,
    },
    /// A function with a new result in every run. It has no name where only the values suggest one.
    Volatile {
        function: Option<&'static str>,
        call: Option<Span>,
    },
    /// A data source with a new result in every run.
    VolatileLookup {
        lookup: LookupId,
    },
    /// A data source that was read while planning.
    Read {
        lookup: LookupId,
    },
    /// An attribute that is unknown in the plan because its resource has a pending change.
    Through {
        change: ChangeId,
    },
    /// Something that really changes.
    Changed {
        change: ChangeId,
    },
    /// A part that lay past a limit. It may really change.
    Abandoned,
    /// A likely value stands in for one that is not known.
    Guess,
    /// The plan's summary stands in for an expression, which may do anything with what it refers to.
    Summarised,
    /// A policy that means what the provider will render, though its layout may differ. What is computed from it
    /// does not inherit this mark.
    Policy,
    Sensitive,
}
