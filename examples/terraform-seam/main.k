import file
import json
import ken
import systems

_outputs = json.decode(file.read("outputs.json"))
_network = ken.fromTerraform(systems.seam, _outputs)

settings = {
    apiVersion = "v1"
    kind = "ConfigMap"
    metadata = {name = "network", namespace = "shop"}
    data = {
        DATABASE_ADDRESS = "${_network.database_host}:${_network.database_port}"
        SUBNETS = ",".join(_network.subnet_ids)
    }
}
