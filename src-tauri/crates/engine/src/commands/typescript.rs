//! Writes the window's view of the control API, and fails when the committed copy is stale.

use std::collections::BTreeMap;

use ts_rs::{Config, TS, TypeVisitor};

use crate::changes::Topic;
use crate::error::Error;

pub struct Contract {
    config: Config,
    types: BTreeMap<String, String>,
    commands: String,
}

impl Contract {
    pub fn command<Input: TS + 'static, Output: TS + 'static>(&mut self, name: &str) {
        self.visit::<Input>();
        self.visit::<Output>();
        let (input, output) = (Input::name(&self.config), Output::name(&self.config));
        self.commands += &format!("  {name}: {{ input: {input}; output: {output} }};\n");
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
    };
    super::describe(&mut contract);
    contract.visit::<Topic>();
    contract.visit::<Error>();
    let types = contract.types.into_values().collect::<Vec<_>>().join("\n");
    let text = format!(
        "// Generated from the engine's control API by `make types`. Do not edit.\n\n{types}\n\
         export type Commands = {{\n{}}};\n",
        contract.commands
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
