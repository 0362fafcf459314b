//! A server's variables, each of which is secret or plain.
//!
//! A secret one is kept with the other secrets, is never shown, and is masked in what the server sends. A plain one
//! stands in the settings, is shown to the owner, and is never masked.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use tollbar_secrecy::is_secret;

use super::secrets::{SecretId, Secrets};

pub type Variables = BTreeMap<String, Variable>;

#[derive(Clone, PartialEq, Serialize, Deserialize)]
#[serde(untagged)]
pub enum Variable {
    Secret {
        secret: SecretId,
    },
    Plain {
        plain: String,
        /// Its id while it was stored as a secret, by which backups of that time still name it.
        former_id: Option<SecretId>,
    },
    /// As settings of format 1 have every variable. It stays so only while a restore has left it without a value.
    Unclassified(SecretId),
}

impl Variable {
    pub fn new(value: String, is_secret: bool, secrets: &mut Secrets) -> Variable {
        if is_secret {
            Variable::Secret {
                secret: secrets.add(value),
            }
        } else {
            Variable::Plain {
                plain: value,
                former_id: None,
            }
        }
    }

    /// `None` if it is plain.
    pub fn secret_id(&self) -> Option<&SecretId> {
        match self {
            Variable::Secret { secret: id } | Variable::Unclassified(id) => Some(id),
            Variable::Plain { .. } => None,
        }
    }

    pub fn plain_value(&self) -> Option<&str> {
        if let Variable::Plain { plain, .. } = self {
            Some(plain)
        } else {
            None
        }
    }

    pub fn value<'a>(&'a self, secrets: &'a Secrets) -> &'a str {
        match self {
            Variable::Secret { secret: id } | Variable::Unclassified(id) => secrets.get(id),
            Variable::Plain { plain, .. } => plain,
        }
    }

    /// Keeps the value. A secret that a restore left without one cannot become plain, and stays as it is.
    pub fn set_secret(&mut self, is_secret: bool, secrets: &mut Secrets) {
        *self = match (self.secret_id().cloned(), is_secret) {
            (Some(secret), true) => Variable::Secret { secret },
            (Some(id), false) if !secrets.is_missing(&id) => Variable::Plain {
                plain: secrets.get(&id).into(),
                former_id: Some(id),
            },
            (None, true) => Variable::new(self.value(secrets).into(), true, secrets),
            (_, false) => return,
        };
    }
}

/// Whether a new value is secret if the owner does not say. `before` is the variable whose value it replaces.
pub fn is_secret_by_default(name: &str, value: &str, before: Option<&Variable>) -> bool {
    match before {
        Some(Variable::Secret { .. }) => true,
        // It can only be plain because the owner said so.
        Some(Variable::Plain { plain, .. }) if is_secret(name, plain) => false,
        _ => is_secret(name, value),
    }
}

pub fn values(env: &Variables, secrets: &Secrets) -> BTreeMap<String, String> {
    env.iter()
        .map(|(name, variable)| (name.clone(), variable.value(secrets).into()))
        .collect()
}

/// Moves the secrets in `args` into secret variables. A variable that `args` has where a secret belongs becomes secret too.
pub fn lift_secrets(
    program: &str,
    args: &mut [String],
    env: &mut Variables,
    secrets: &mut Secrets,
) {
    let mut values = values(env, secrets);
    for name in tollbar_secrecy::lift_secrets(program, args, &mut values) {
        match (env.get_mut(&name), values.remove(&name)) {
            (Some(variable), _) => variable.set_secret(true, secrets),
            (None, Some(value)) => _ = env.insert(name, Variable::new(value, true, secrets)),
            (None, None) => {}
        }
    }
}

/// Brings a command from settings of format 1, which had no plain variables and left secrets in arguments.
pub fn upgrade(program: &str, args: &mut [String], env: &mut Variables, secrets: &mut Secrets) {
    for (name, variable) in env.iter_mut() {
        let is_secret = name.starts_with(tollbar_secrecy::LIFTED_PREFIX)
            || is_secret(name, variable.value(secrets));
        if !variable
            .secret_id()
            .is_some_and(|id| secrets.is_missing(id))
        {
            variable.set_secret(is_secret, secrets);
        }
    }
    lift_secrets(program, args, env, secrets);
}
