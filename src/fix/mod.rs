//! Causes to fixes: advice for every cause, and edits of the user's files where the source allows.

mod certificate;
mod edits;
mod fight;
mod follow;
mod general;
mod hcl;
mod ignore;
mod ingredients;
mod mentions;
mod obstacle;
mod offer;
mod patch;
mod proposal;
mod readers;
mod repository;
mod rule;
mod selection;
mod settle;
mod sketch;
mod stamp;
mod target;
mod upstream;
mod volatile;
mod workspace;
mod write;

use std::cell::{OnceCell, RefCell};

use foldhash::{HashMap, HashSet};

use obstacle::Obstacle;
use offer::{Offer, Remedy};
pub(crate) use proposal::Proposal;
pub(crate) use settle::Amendment;

use crate::classify::{Cause, Finding, Inputs, Root, Triage};
use crate::plan::ChangeId;
use crate::redact::Secrets;
use crate::verdict::CauseId;

/// Makes the offers for one plan.
struct Fixer<'e> {
    inputs: Inputs<'e>,
    findings: HashMap<ChangeId, &'e Finding>,
    blocks: target::Blocks,
    /// `None` without a source folder.
    home: Option<&'e workspace::Home>,
    files: workspace::Memory,
    readers: readers::Memory,
    mentions: mentions::Memory,
    /// The changes with PEM text among their planned values.
    pem_holders: OnceCell<Vec<ChangeId>>,
    /// The changes in which a patch ends a cause.
    ended: RefCell<HashSet<(CauseId, ChangeId)>>,
}

impl<'e> Fixer<'e> {
    fn new(inputs: Inputs<'e>, triage: &'e Triage, home: Option<&'e workspace::Home>) -> Self {
        let (files, readers, mentions, pem_holders, ended) = Default::default();
        let blocks = target::Blocks::of(inputs, triage);
        let findings = triage.findings.iter().map(|finding| (finding.change, finding)).collect();
        Self { inputs, findings, blocks, home, files, readers, mentions, pem_holders, ended }
    }

    /// For each cause, best first.
    fn offers(&self, causes: &[Cause]) -> Vec<Vec<Offer>> {
        let mut offers: Vec<_> = causes.iter().enumerate().map(|(id, it)| self.direct(CauseId(id), it)).collect();
        // Whether a `depends_on` has to go depends on what became of the causes behind it.
        for (cause, offers) in causes.iter().zip(&mut offers) {
            if let Root::DependsOn { calls, block } = &cause.root {
                *offers = self.for_depends_on(calls, block, causes);
            }
        }
        offers
    }

    fn direct(&self, id: CauseId, cause: &Cause) -> Vec<Offer> {
        let targets = || self.targets(id, cause);
        match &cause.root {
            Root::Rule { rule, rival } => self.by_rule(rule, rival.as_deref(), &targets()),
            Root::Volatile { function } => self.for_volatile(*function, &targets()),
            Root::VolatileLookup { address } => self.for_lookup(address, &targets()),
            Root::DependsOn { .. } => Vec::new(),
            Root::Pending { address } => self.for_pending(address),
            Root::Spelling => self.for_spelling(&targets()),
            Root::TwoOwners { rival } => self.for_two_owners(rival, &targets()),
            Root::NothingKnownDiffers => general::for_phantom_update(),
            Root::Recurring => self.for_recurring(&targets()),
            Root::Accepted => self.for_accepted(&targets()),
        }
    }

    fn secrets(&self) -> &Secrets {
        self.inputs.secrets()
    }
}
