//! The Kubernetes objects.

use serde_json::{Value, json};

use super::inputs::Packed;
use super::{CLAIM, CONFIG, Kube, LARGE_INPUTS, SETTINGS};

/// The one folder of the claim that a pod may write to.
const OWN: &str = "/kbeval/out";
/// No account of the image, so it owns none of its files.
const USER: u32 = 65532;
const RETRIES_PER_SHARD: u32 = 3;
/// How long a finished Job and its pods are kept, for their logs.
const KEPT_SECONDS: u32 = 24 * 60 * 60;

pub(super) struct Objects<'a> {
    pub(super) kube: &'a Kube,
    pub(super) name: &'a str,
    pub(super) packed: &'a Packed,
}

impl Objects<'_> {
    fn labels(&self) -> Value {
        json!({"app.kubernetes.io/name": "kbeval", "app.kubernetes.io/instance": self.name})
    }

    pub(super) fn config_map(&self) -> Value {
        let mut map = self.packed.contents();
        map["apiVersion"] = "v1".into();
        map["kind"] = "ConfigMap".into();
        map["metadata"] = json!({"name": self.name, "labels": self.labels()});
        map["immutable"] = true.into();
        map
    }

    pub(super) fn shards(&self) -> Value {
        let count = self.kube.shards;
        let arguments = ["run", "--shard", &format!("$(JOB_COMPLETION_INDEX)/{count}")].map(String::from);
        let mut mounts = vec![
            json!({"name": "claim", "mountPath": OWN, "subPathExpr": format!("{}/shard-$(JOB_COMPLETION_INDEX)", self.name)}),
        ];
        if !self.packed.large.is_empty() {
            mounts.push(self.large_inputs());
        }
        let mut job = self.job(self.name, arguments.into(), mounts);
        job["spec"]["completionMode"] = "Indexed".into();
        job["spec"]["completions"] = count.into();
        job["spec"]["parallelism"] = count.into();
        job["spec"]["backoffLimitPerIndex"] = RETRIES_PER_SHARD.into();
        let index =
            json!({"fieldRef": {"fieldPath": "metadata.annotations['batch.kubernetes.io/job-completion-index']"}});
        if let Some(variables) = job["spec"]["template"]["spec"]["containers"][0]["env"].as_array_mut() {
            variables.push(json!({"name": "JOB_COMPLETION_INDEX", "valueFrom": index}));
        }
        job
    }

    /// It completes if the run may ship, and fails otherwise.
    pub(super) fn merge(&self) -> Value {
        let shards = (0..self.kube.shards).map(|index| format!("{CLAIM}/{}/shard-{index}", self.name));
        let arguments = ["merge".to_owned()].into_iter().chain(shards).collect();
        let mut mounts = vec![
            json!({"name": "claim", "mountPath": CLAIM, "readOnly": true}),
            json!({"name": "claim", "mountPath": OWN, "subPath": format!("{}/merged", self.name)}),
        ];
        if !self.packed.large.is_empty() {
            mounts.push(self.large_inputs());
        }
        let mut job = self.job(&format!("{}-merge", self.name), arguments, mounts);
        job["spec"]["backoffLimit"] = 0.into();
        job
    }

    fn large_inputs(&self) -> Value {
        json!({"name": "claim", "mountPath": LARGE_INPUTS, "subPath": self.packed.claim_folder, "readOnly": true})
    }

    fn job(&self, name: &str, arguments: Vec<String>, claim_mounts: Vec<Value>) -> Value {
        json!({
            "apiVersion": "batch/v1",
            "kind": "Job",
            "metadata": {"name": name, "labels": self.labels()},
            "spec": {
                "activeDeadlineSeconds": self.kube.deadline_seconds,
                "ttlSecondsAfterFinished": KEPT_SECONDS,
                "podFailurePolicy": {"rules": [{"action": "Ignore", "onPodConditions": [{"type": "DisruptionTarget", "status": "True"}]}]},
                "template": {
                    // A template cannot change, so a finished Job never stands for other inputs.
                    "metadata": {"labels": self.labels(), "annotations": {"kbeval/inputs": self.packed.sha256}},
                    "spec": {
                        "restartPolicy": "Never",
                        "automountServiceAccountToken": false,
                        "enableServiceLinks": false,
                        "securityContext": {
                            "runAsNonRoot": true,
                            "runAsUser": USER,
                            "runAsGroup": USER,
                            "fsGroup": USER,
                            "fsGroupChangePolicy": "OnRootMismatch",
                            "seccompProfile": {"type": "RuntimeDefault"},
                        },
                        "containers": [self.container(arguments, claim_mounts)],
                        "volumes": [
                            {"name": "config", "configMap": {"name": self.name}},
                            {"name": "scratch", "emptyDir": {}},
                            {"name": "claim", "persistentVolumeClaim": {"claimName": self.kube.claim}},
                        ],
                    },
                },
            },
        })
    }

    fn container(&self, mut arguments: Vec<String>, claim_mounts: Vec<Value>) -> Value {
        let Kube { image, cpu, memory, secret, .. } = self.kube;
        arguments.extend(["--settings".into(), format!("{CONFIG}/{SETTINGS}"), "--out".into(), OWN.into()]);
        let mut mounts = vec![
            json!({"name": "config", "mountPath": CONFIG, "readOnly": true}),
            json!({"name": "scratch", "mountPath": "/tmp"}),
        ];
        mounts.extend(claim_mounts);
        let secrets: Vec<Value> = secret.iter().map(|name| json!({"secretRef": {"name": name}})).collect();
        json!({
            "name": "kbeval",
            "image": image,
            "command": ["kbeval"],
            "args": arguments,
            "env": [{"name": "TMPDIR", "value": "/tmp"}, {"name": "XDG_CACHE_HOME", "value": "/tmp/cache"}],
            "envFrom": secrets,
            "resources": {"requests": {"cpu": cpu, "memory": memory}, "limits": {"memory": memory}},
            "securityContext": {"readOnlyRootFilesystem": true, "allowPrivilegeEscalation": false, "capabilities": {"drop": ["ALL"]}},
            "volumeMounts": mounts,
        })
    }
}
