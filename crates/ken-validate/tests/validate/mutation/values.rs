//! Values at and around the edges of Kubernetes' rules.

/// All fit in 32 bits. An apply wraps larger ones round in silence, where ken refuses them.
#[rustfmt::skip]
pub const INTEGERS: &[i64] = &[
    -2147483648, -5, -1, -1, 0, 0, 1, 1, 2, 3, 5, 10, 30, 31, 80, 100, 101, 255, 256, 511, 512, 599, 600, 644, 1000,
    1001, 1800, 1801, 3600, 3601, 8080, 10000, 10001, 20001, 30080, 65535, 65536, 86400, 86401, 100000, 100001,
    1000000000, 1000000001, 2147483647,
];

#[rustfmt::skip]
pub const TEXTS: &[&str] = &[
    "", " ", "a", "web", "app", "data", "http", "default", "Web", "my_name", "my.name", "my-name-", "-a", "1a", "123",
    "a b", " a", "a\nb", "a=b", "a:b", "a,b", "é", "*", "*/*", "pods/*", "*/status", ".", "..", "..a", "../a", "a/../b",
    "/", "/a", "/a/", "/a//b", "/a/*", "a/b", "a/b/c", "%2F", "example.com", "example.com.", "a.example.com",
    "*.example.com", "*.*.com", "Example.com", "example.com/a", "example.com/A_b", "example.com:80", "_a.example.com",
    "https://example.com/a", "http://example.com", "https://a:b@example.com", "https://example.com?a=b", "10.96.3.4",
    "10.0.0.256", "010.1.1.1", "127.0.0.1", "0.0.0.0", "169.254.1.1", "224.0.0.1", "::1", "2001:db8::1", "2001:DB8::1",
    "::ffff:1.2.3.4", "fe80::1%eth0", "10.0.0.0/8", "10.1.0.0/16", "10.1.2.3/16", "0.0.0.0/0", "10.0.0.0/33",
    "2001:db8::/64", "None", "Always", "Never", "true", "v1", "apps/v1", "v2", "50%", "cpu", "memory", "metadata.name",
    "metadata.labels", "metadata.labels['a']", "metadata.labels['a b']", "status.podIP", "limits.cpu", "system-a",
    "system:a", "kubernetes", "orphan", "CAP_SYS_ADMIN", "net.core.somaxconn", "kernel.shmmax", "a\\b", "0,2-4", "UTC",
    "@daily", "* * * * *",
];

#[rustfmt::skip]
pub const KEYS: &[&str] = &[
    "", "a", "app", "tier", "A_b", "a b", "a.", "..a", ".a", "a/b", "a/b/c", "Example.com/a", "example.com/a", "k8s.io/a",
    "cpu", "memory", "storage", "ephemeral-storage", "pods", "services", "hugepages-2Mi", "hugepages-x", "requests.cpu",
    "limits.memory", "requests.storage", "limits.storage", "requests.example.com/a", "kubernetes.io/a", "count/pods",
    "job-name", "controller-uid", "tls.key", "kubernetes.io/ingress.class", "kubernetes.io/config.mirror",
    "pod-security.kubernetes.io/warn", "pod-security.kubernetes.io/a", "pod-security.kubernetes.io/audit-version",
    "controller.kubernetes.io/pod-deletion-cost", "seccomp.security.alpha.kubernetes.io/pod",
    "container.apparmor.security.beta.kubernetes.io/app", "container.seccomp.security.alpha.kubernetes.io/app",
    "service.beta.kubernetes.io/load-balancer-source-ranges", "service.kubernetes.io/topology-mode",
    "deprecated.daemonset.template.generation", "scheduler.alpha.kubernetes.io/tolerations",
    "volume.beta.kubernetes.io/storage-class",
];

/// As JSON.
#[rustfmt::skip]
pub const QUANTITIES: &[&str] = &[
    "0", "1", "2", "-1", "0.5", "1024", "1000", r#""0""#, r#""1""#, r#""1m""#, r#""1u""#, r#""100m""#, r#""1500m""#,
    r#""-1m""#, r#""1k""#, r#""1K""#, r#""1Ki""#, r#""1Mi""#, r#""2Mi""#, r#""3Mi""#, r#""64Mi""#, r#""1G""#, r#""1Gi""#,
    r#""1.5Gi""#, r#""1Ti""#, r#""1GB""#, r#""1e3""#, r#"" 1""#, r#""""#, r#""Mi""#,
];

#[rustfmt::skip]
pub const TIMES: &[&str] = &[
    "2030-01-31T12:00:00Z", "2030-01-31T12:00:00.000000Z", "2030-01-31T12:00:00.5+02:00", "2030-02-30T12:00:00Z",
    "2030-01-31", "2030-01-31t12:00:00z", "",
];
