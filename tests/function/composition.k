# The benchmark's composition: a service with its database, as ten typed resources and the XR's status.

schema Metadata:
    name: str
    namespace?: str
    labels: {str:str} = {}
    annotations: {str:str} = {}

    check:
        len(name) <= 63, "a name has at most 63 characters"

schema Reference:
    name: str
    namespace?: str

schema Managed:
    deletionPolicy: "Delete" | "Orphan" = "Delete"
    providerConfigRef: Reference = {name = "default"}
    writeConnectionSecretToRef?: Reference

schema Located:
    region: str
    tags: {str:str} = {}

schema NetworkParameters(Located):
    cidrBlock: str
    enableDnsHostnames: bool = True

schema NetworkSpec(Managed):
    forProvider: NetworkParameters

schema Network:
    apiVersion: "ec2.example.org/v1" = "ec2.example.org/v1"
    kind: "Network" = "Network"
    metadata: Metadata
    spec: NetworkSpec

schema SubnetParameters(Located):
    cidrBlock: str
    availabilityZone: str
    networkId?: str

schema SubnetSpec(Managed):
    forProvider: SubnetParameters

schema Subnet:
    apiVersion: "ec2.example.org/v1" = "ec2.example.org/v1"
    kind: "Subnet" = "Subnet"
    metadata: Metadata
    spec: SubnetSpec

schema DatabaseParameters(Located):
    engine: "postgres" | "mysql" = "postgres"
    instanceClass: str
    allocatedStorage: int
    storageEncrypted: bool = True
    subnetIds: [str]

    check:
        20 <= allocatedStorage <= 65536, "storage is 20 GiB to 64 TiB"

schema DatabaseSpec(Managed):
    forProvider: DatabaseParameters

schema Database:
    apiVersion: "rds.example.org/v1" = "rds.example.org/v1"
    kind: "Database" = "Database"
    metadata: Metadata
    spec: DatabaseSpec

schema BucketParameters(Located):
    versioning: bool = True

schema BucketSpec(Managed):
    forProvider: BucketParameters

schema Bucket:
    apiVersion: "s3.example.org/v1" = "s3.example.org/v1"
    kind: "Bucket" = "Bucket"
    metadata: Metadata
    spec: BucketSpec

schema Variable:
    name: str
    value: str

schema Container:
    name: str
    image: str
    env: [Variable] = []
    ports: [{str:int}] = []
    resources?: {str:{str:str}}

schema PodSpec:
    serviceAccountName: str
    containers: [Container]

schema PodTemplate:
    metadata: {str:{str:str}}
    spec: PodSpec

schema DeploymentSpec:
    replicas: int = 1
    selector: {str:{str:str}}
    template: PodTemplate

    check:
        replicas >= 0

schema Deployment:
    apiVersion: "apps/v1" = "apps/v1"
    kind: "Deployment" = "Deployment"
    metadata: Metadata
    spec: DeploymentSpec

schema ServiceSpec:
    selector: {str:str}
    ports: [{str:int}]

schema Service:
    apiVersion: "v1" = "v1"
    kind: "Service" = "Service"
    metadata: Metadata
    spec: ServiceSpec

schema ServiceAccount:
    apiVersion: "v1" = "v1"
    kind: "ServiceAccount" = "ServiceAccount"
    metadata: Metadata

schema ConfigMap:
    apiVersion: "v1" = "v1"
    kind: "ConfigMap" = "ConfigMap"
    metadata: Metadata
    data: {str:str}

_params = option("params")
_xr = _params.oxr
_name = _xr.metadata.name
_labels = {"app.kubernetes.io/name" = _name, team = _xr.spec.team}
_located = {region = _xr.spec.region, tags = _labels}
_zones = ["a", "b"]

_metadata = lambda key: str -> Metadata {
    Metadata {
        name = "${_name}-${key}"
        namespace = _xr.metadata.namespace
        labels = _labels
        annotations = {"krm.kcl.dev/composition-resource-name" = key}
    }
}

_observed = lambda key: str, field: str -> str {
    _params.ocds[key]?.Resource?.status?.atProvider?[field] or ""
}

_subnets = [Subnet {
    metadata = _metadata("subnet-${zone}")
    spec.forProvider = {
        **_located
        cidrBlock = "10.0.${index}.0/24"
        availabilityZone = _xr.spec.region + zone
        networkId = _observed("network", "id")
    }
} for index, zone in _zones]

items = _subnets + [
    Network {
        metadata = _metadata("network")
        spec.forProvider = {**_located, cidrBlock = "10.0.0.0/16"}
    }
    Database {
        metadata = _metadata("database")
        spec = {
            deletionPolicy = "Orphan"
            writeConnectionSecretToRef = {name = "${_name}-database", namespace = _xr.metadata.namespace}
            forProvider = {
                **_located
                instanceClass = "db.large" if _xr.spec.storage > 100 else "db.small"
                allocatedStorage = _xr.spec.storage
                subnetIds = [_observed("subnet-${zone}", "id") for zone in _zones]
            }
        }
    }
    Bucket {metadata = _metadata("uploads"), spec.forProvider = _located}
    Bucket {metadata = _metadata("backups"), spec.forProvider = _located}
    ServiceAccount {metadata = _metadata("account")}
    ConfigMap {
        metadata = _metadata("settings")
        data = {region = _xr.spec.region, bucket = _observed("uploads", "id")}
    }
    Deployment {
        metadata = _metadata("web")
        spec = {
            replicas = _xr.spec.replicas
            selector.matchLabels = _labels
            template.metadata.labels = _labels
            template.spec = {
                serviceAccountName = "${_name}-account"
                containers = [{
                    name = "web"
                    image = _xr.spec.image
                    env = [{name = "DATABASE_HOST", value = _observed("database", "address")}]
                    ports = [{containerPort = 8080}]
                    resources.requests = {cpu = "100m", memory = "128Mi"}
                }]
            }
        }
    }
    Service {
        metadata = _metadata("service")
        spec = {selector = _labels, ports = [{port = 80, targetPort = 8080}]}
    }
    {**_params.dxr, status.address = _observed("database", "address")}
]
