//! A stand-in for a node: it runs a pod's own command under bubblewrap, with the pod's own mounts.

use std::path::PathBuf;
use std::process::{Child, Command};

use serde_json::{Value, json};

use crate::Project;

/// Standard output of `kubectl LINE`.
pub(crate) fn kubectl(project: &Project, line: &str) -> String {
    project.run(0, &format!("kubectl --kubeconfig \"${{KBEVAL_TEST_KUBECONFIG:?}}\" {line}")).0
}

pub(crate) fn get(project: &Project, what: &str) -> Value {
    serde_json::from_str(&kubectl(project, &format!("get {what} -o json"))).unwrap()
}

fn text(value: &Value) -> &str {
    value.as_str().unwrap()
}

fn list(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

pub(crate) fn set_status(project: &Project, pod: &Value, status: &Value) {
    let (name, patch) = (text(&pod["metadata"]["name"]), json!({"status": status}));
    kubectl(project, &format!("patch pod {name} --subresource status --type merge --patch '{patch}'"));
}

/// Where a volume lies on this machine.
fn volume(project: &Project, pod: &Value, name: &Value) -> PathBuf {
    let volume = list(&pod["spec"]["volumes"]).iter().find(|volume| volume["name"] == *name).unwrap();
    if let Some(claim) = volume["persistentVolumeClaim"]["claimName"].as_str() {
        return project.path(claim);
    }
    let folder = format!("pods/{}/{}", text(&pod["metadata"]["name"]), text(name));
    if let Some(map) = volume["configMap"]["name"].as_str() {
        for (file, content) in get(project, &format!("configmap {map}"))["data"].as_object().unwrap() {
            project.write(&format!("{folder}/{file}"), text(content));
        }
    }
    project.path(&folder)
}

fn environment(project: &Project, pod: &Value) -> Vec<(String, String)> {
    let container = &pod["spec"]["containers"][0];
    let mut variables = Vec::new();
    for source in list(&container["envFrom"]) {
        let template = r#"{{range $name, $value := .data}}{{$name}}={{$value | base64decode}}{{"\n"}}{{end}}"#;
        let entries =
            kubectl(project, &format!("get secret {} -o go-template='{template}'", text(&source["secretRef"]["name"])));
        variables.extend(
            entries.lines().filter_map(|entry| entry.split_once('=')).map(|(name, value)| (name.into(), value.into())),
        );
    }
    for variable in list(&container["env"]) {
        let value = match variable["valueFrom"]["fieldRef"]["fieldPath"].as_str() {
            Some(field) => &pod["metadata"]["annotations"][field.split('\'').nth(1).unwrap()],
            None => &variable["value"],
        };
        variables.push((text(&variable["name"]).into(), text(value).into()));
    }
    variables
}

/// The image is the machine's own programs, with the project's folder `image` as its working directory.
pub(crate) fn start(project: &Project, pod: &Value) -> Child {
    let (container, variables) = (&pod["spec"]["containers"][0], environment(project, pod));
    let expand = |value: &Value| {
        variables.iter().fold(text(value).to_owned(), |text, (name, value)| text.replace(&format!("$({name})"), value))
    };
    let mut command = Command::new("bwrap");
    command.args(["--unshare-user", "--unshare-pid", "--die-with-parent", "--dev", "/dev", "--proc", "/proc"]);
    command.args(["--uid", &pod["spec"]["securityContext"]["runAsUser"].to_string()]);
    for folder in ["/usr", "/bin", "/lib", "/lib64"] {
        command.args(["--ro-bind-try", folder, folder]);
    }
    command.args(["--ro-bind", env!("CARGO_BIN_EXE_kbeval"), "/opt/kbeval"]);
    command.arg("--ro-bind").arg(project.path("image")).args(["/app", "--chdir", "/app"]);
    for mount in list(&container["volumeMounts"]) {
        let mut source = volume(project, pod, &mount["name"]);
        source.extend(mount.get("subPathExpr").or(mount.get("subPath")).map(expand));
        std::fs::create_dir_all(&source).unwrap();
        command
            .arg(if mount["readOnly"] == true { "--ro-bind" } else { "--bind" })
            .arg(source)
            .arg(text(&mount["mountPath"]));
    }
    if container["securityContext"]["readOnlyRootFilesystem"] == true {
        command.args(["--remount-ro", "/"]);
    }
    command.args(["--clearenv", "--setenv", "PATH", "/opt:/usr/bin:/bin"]);
    for (name, value) in &variables {
        command.args(["--setenv", name, value]);
    }
    command.args(list(&container["command"]).iter().chain(list(&container["args"])).map(expand)).spawn().unwrap()
}
