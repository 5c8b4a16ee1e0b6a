//! Asks Slurm for a GPU, unless the user's own options for `sbatch` do.

const GPU_OPTIONS: [&str; 4] =
    ["--gpus", "--gpus-per-node", "--gpus-per-task", "--gpus-per-socket"];
/// `shard` and `mps` are parts of a GPU, and `none` is the user's word for wanting nothing.
const GPU_RESOURCES: [&str; 4] = ["gpu", "shard", "mps", "none"];

/// The option to put after `own`. Only the last `--gres` counts, so it repeats the user's resources.
pub fn missing_from(own: &[String]) -> Option<String> {
    let mut resources = "";
    for (place, word) in own.iter().enumerate() {
        let next = own.get(place + 1).map_or("", String::as_str);
        let (name, value) = word.split_once('=').unwrap_or((word, next));
        if GPU_OPTIONS.contains(&name) || name.starts_with("-G") {
            return None;
        }
        if name == "--tres-per-task" && names_gpu(value) {
            return None;
        }
        if name == "--gres" {
            resources = value;
        }
    }
    if resources.is_empty() {
        return Some("--gres=gpu:1".to_owned());
    }
    (!names_gpu(resources)).then(|| format!("--gres={resources},gpu:1"))
}

/// For a list such as `tmpfs:10G,gpu:mi300x:2` or `cpu=4,gres/gpu=1`.
fn names_gpu(resources: &str) -> bool {
    for resource in resources.split(',') {
        let mut words = resource.split([':', '=', '/']);
        if words.find(|word| *word != "gres").is_some_and(|name| GPU_RESOURCES.contains(&name)) {
            return true;
        }
    }
    false
}

#[cfg(test)]
mod tests {
    use super::*;

    fn added_to(own: &str) -> Option<String> {
        missing_from(&shell_words::split(own).unwrap())
    }

    #[test]
    fn other_resources_and_flags_keep_the_gpu() {
        for own in
            ["", "--gres-flags=enforce-binding", "--gpu-bind=closest", "--tres-per-task=cpu=4"]
        {
            assert_eq!(added_to(own).unwrap(), "--gres=gpu:1", "{own}");
        }
        for own in ["--gres=tmpfs:10G", "--gres tmpfs:10G", "--gres=gpu:2 --gres=tmpfs:10G"] {
            assert_eq!(added_to(own).unwrap(), "--gres=tmpfs:10G,gpu:1", "{own}");
        }
    }

    #[test]
    fn a_users_own_request_stands() {
        for own in [
            "--gres=gpu",
            "--gres tmpfs:10G,gpu:mi300x:2",
            "--gres=shard:1",
            "--gpus=2",
            "--gpus-per-node 2",
            "-G2",
            "--tres-per-task=cpu=4,gres/gpu=1",
        ] {
            assert_eq!(added_to(own), None, "{own}");
        }
    }
}
