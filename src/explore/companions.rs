//! The flags that a user gives together, although no guard asks for both.

use helm::{Chart, Instance, Key, KeyPath};
use value::Arena;

use super::scenario::{Knob, Scenario};

/// Whoever names an external service, or turns on another backend, turns the bundled one off.
/// This gives the scenario with each such switch off.
pub fn companions(chart: &Chart, scenario: &Scenario) -> Vec<Scenario> {
    let arena = Arena::new();
    let root = Instance::whole(&arena, chart);
    let knob = |path: &str| Knob::Value(KeyPath::of_names(path.split('.')));
    let is_on = |path: &String| {
        let default = root.default_at(&path.split('.').collect::<Vec<_>>());
        default.is_some_and(|node| node.is_true()) && scenario.get(&knob(path)).is_none()
    };
    let conditions = || {
        let first = root.enabled.iter().flat_map(|it| it.condition.split(',').next());
        first.map(|path| path.trim().to_owned())
    };
    let externals = scenario.settings().filter_map(|(path, _)| match path.first()? {
        Key::Name(name) => Some(name.strip_prefix("external")?.to_lowercase()),
        Key::Index(_) => None,
    });
    let externals: Vec<String> = externals.collect();
    let mut switches: Vec<String> = externals.iter().map(|it| format!("{it}.enabled")).collect();
    let adds_backend = conditions().any(|path| scenario.get(&knob(&path)) == Some(&true.into()));
    if adds_backend || externals.iter().any(|it| matches!(&**it, "database" | "db")) {
        switches.extend(conditions());
    }
    switches
        .into_iter()
        .filter(is_on)
        .map(|path| scenario.clone().with(knob(&path), false))
        .collect()
}
