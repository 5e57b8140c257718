import ken

network = ken.Component {
    name = "network"
    description = "The VPC and the database, which Terraform makes"
    outputs = {
        vpc_id = ken.Field {type = "string", pattern = "^vpc-[0-9a-f]+$"}
        subnet_ids = ken.Field {type = "list", of = "string", pattern = "^subnet-"}
        database_host = ken.Field {type = "string"}
        database_port = ken.Field {type = "number"}
        database_password = ken.Field {type = "string", sensitive = True}
    }
}

shop = ken.Component {
    name = "shop"
    inputs = {
        subnet_ids = ken.Field {type = "list", of = "string"}
        database_host = ken.Field {type = "string"}
        database_port = ken.Field {type = "number"}
    }
    runtimeDependencies = [network.name]
}

seam = ken.Seam {
    producer = network.name
    consumer = shop.name
    promises = network.outputs
    requires = shop.inputs
}
