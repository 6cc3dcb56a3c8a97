//! What chartlint knows of Kubernetes: its versions, its objects, and who names whom.

mod address;
pub mod api;
mod bucket;
mod data;
pub mod defaults;
mod env;
pub mod formats;
mod mount;
mod object;
mod pod;
mod port;
mod quantity;
mod reference;
mod release;
mod selector;
mod text;
mod version;

pub use address::{Address, Clue, LONGEST_CONFIG};
pub use data::Datum;
pub use env::{Environment, Variable, variable_references};
pub use mount::{File, Filesystem, Found, Mount, Source, within};
pub use object::{Object, ROLLING_KINDS};
pub use pod::{Container, ContainerRole, MAX_POD_VALUES, Pod};
pub use port::target_port;
pub use quantity::Quantity;
pub use reference::{Need, Reference, is_in_every_cluster};
pub use release::{AROUND_PODS, Release};
pub use selector::{Selector, ordinal};
pub use text::{Text, TextPlace};
pub use version::{Minors, Targets};
