//! Writes the window's view of the control API, and fails when the committed copy is stale.

use std::collections::BTreeMap;

use ts_rs::{Config, TS, TypeVisitor};

use super::Access;
use crate::changes::Topic;
use crate::error::Error;

pub struct Contract {
    config: Config,
    types: BTreeMap<String, String>,
    commands: String,
    reads: String,
    writes: String,
}

impl Contract {
    pub(super) fn command<Input: TS + 'static, Output: TS + 'static>(
        &mut self,
        name: &str,
        access: Access,
    ) {
        self.visit::<Input>();
        self.visit::<Output>();
        let input = Input::name(&self.config);
        let output = Output::name(&self.config);
        self.commands += &format!("  {name}: {{ input: {input}; output: {output} }};\n");

        let topics = serde_json::to_string(access.topics).unwrap();
        let table = if access.writes {
            &mut self.writes
        } else {
            &mut self.reads
        };
        *table += &format!("  {name}: {topics},\n");
    }
}

impl TypeVisitor for Contract {
    fn visit<T: TS + 'static + ?Sized>(&mut self) {
        if T::output_path().is_some() {
            let declaration = format!(
                "{}export {}\n",
                T::docs().unwrap_or_default(),
                T::decl(&self.config)
            );
            if self
                .types
                .insert(T::ident(&self.config), declaration)
                .is_some()
            {
                return;
            }
        }
        T::visit_generics(self);
        T::visit_dependencies(self);
    }
}

#[test]
fn the_windows_types_match_the_control_api() {
    let config = Config::new().with_large_int("number");
    let mut contract = Contract {
        config,
        types: BTreeMap::new(),
        commands: String::new(),
        reads: String::new(),
        writes: String::new(),
    };
    super::describe(&mut contract);
    contract.visit::<Topic>();
    contract.visit::<Error>();
    let types = contract.types.into_values().collect::<Vec<_>>().join("\n");
    let Contract {
        commands,
        reads,
        writes,
        ..
    } = contract;
    let text = format!(
        "// Generated from the engine's control API by `make types`. Do not edit.\n\n{types}\n\
         export type Commands = {{\n{commands}}};\n\n\
         /** The commands that only read, and the changes that make each one's answer stale. */\n\
         export const READS = {{\n{reads}}} satisfies Record<string, Topic[]>;\n\n\
         /** The commands that act, and what each one changes. */\n\
         export const WRITES = {{\n{writes}}} satisfies Record<string, Topic[]>;\n"
    );

    let path = concat!(
        env!("CARGO_MANIFEST_DIR"),
        "/../../../ui/src/api/generated.ts"
    );
    if std::env::var_os("TOLLBAR_WRITE_TYPES").is_some() {
        std::fs::write(path, &text).unwrap();
    }
    assert!(
        std::fs::read_to_string(path).unwrap() == text,
        "generated.ts is stale: run `make types`"
    );
}
