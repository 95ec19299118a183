//! The thresholds of the analyses of regions. A share is a part of a step.

/// Waiting in a region is explained from this share on. Healthy ranks wait for a few percent.
pub const NOTABLE_WAITING: f64 = 0.05;
/// Less time outside all regions is only that of entering and leaving them.
pub const SMALLEST_REMAINDER: f64 = 0.005;

// Waits in a trace without calls

/// In fewer steps, one region can make up for another by chance.
pub const FEWEST_STEPS: usize = 3;
/// A place in which the ranks differ by less than this share holds no waiting that matters.
pub const SMALLEST_SPREAD: f64 = 0.01;
/// Times that are this strongly anticorrelated make up for each other. A wait that is split over three places still passes.
pub const MAKES_UP: f64 = 0.5;
/// Ends that keep together outweigh one of the other two signs, but not both, since ranks need not begin together.
pub const WEIGHT_OF_CLOCKS: f64 = 1.5;

// Several communicators

/// The ends of one communicator's collectives move against each other by less than this share, even on a busy host.
pub const ENDS_APART: f64 = 0.1;
/// Without steps, this many calls are taken to hold one on each communicator.
pub const CALLS_IN_A_ROUND: usize = 8;

// Several programs. Here a share is a part of a rank's own time.

/// One of two ranks with different programs spends this share in regions that the other never enters.
pub const LEAST_APART: f64 = 0.5;
/// And neither spends more than this in the regions that both have, such as a coupler's.
pub const MOST_IN_COMMON: f64 = 0.25;
