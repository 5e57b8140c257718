use std::env;
use std::path::PathBuf;

/// The folders in which KCL keeps downloaded packages, by this process's environment.
pub fn stores() -> Vec<PathBuf> {
    let variable = |name: &str| env::var_os(name).filter(|value| !value.is_empty()).map(PathBuf::from);
    if let Some(store) = variable("KCL_PKG_PATH") {
        return vec![store];
    }
    let home = variable("HOME");
    let usual_data = if cfg!(target_os = "macos") { "Library" } else { ".local/share" };
    let data = variable("XDG_DATA_HOME").or_else(|| Some(home.as_ref()?.join(usual_data)));
    let current = data.map(|data| data.join("kcl/modules"));
    current.into_iter().chain(home.map(|home| home.join(".kcl/kpm"))).collect()
}
