apiVersion: v1
kind: Secret
metadata:
    name: cache-login
stringData:
    password: ENC[AES256_GCM,data:fsoEXo3ZMfKpH641w8th,iv:V9qobgTfZgjt/mJHHF57kyGp7bapCFy1Uq66ALaXMe4=,tag:PeNC52HcxH3VmJJnaM8pxQ==,type:str]
sops:
    age:
        - enc: |
            -----BEGIN AGE ENCRYPTED FILE-----
            YWdlLWVuY3J5cHRpb24ub3JnL3YxCi0+IFgyNTUxOSBxU25kSklWRnZIZit4Ylh0
            cURpaFFkbHJGNzVQN1RFTDFsM1FSWUZaeFhnCnNmK3IySGRLREZFOEpQbXA4WHJr
            OGZGUjhIeDZZY2RPUHl3N2Fpalp5eXMKLS0tIDFjRjdkdk9IdkM2Y0l2Qzd2LzNl
            MnVrNFRUZzBNeWYrMktYakF4MWM3VUkKk3Z8HOURw+YakRRKmzKDcUw0IA80BNPy
            mIusUs+bzqA7Odh+wXY+YgpXJRz2xwMdUXaiQjPDjixq9ANAavkHLQ==
            -----END AGE ENCRYPTED FILE-----
          recipient: age19ljhmg68e43yx9fgm2k9lwefquc0la5y4lzvlshdjzv47kxt8d6qr9vf4p
    encrypted_regex: ^(data|stringData)$
    lastmodified: "2026-12-31T21:04:35Z"
    mac: ENC[AES256_GCM,data:FDd1l1U8i/HzMCANfOYF4ugSg+1k04COioXQ89Bvkf9uPT+Hiy1SjpjOx38ojVulNkBGUsXIuvb73ecvMDVEszi2OfMAaIY5xA+ZagmiBp9IqlRBtqnoOVQv9jfvwY0KLCY7JbZ2efnlkY/DUy5SUtla+cGG8T7DHiiDlssNUXM=,iv:mziAVv3CtEeLd+Wt8mkByiPc9sfM2C76TFDkCmlHHP0=,tag:jHs3undnIbnK6+fJIwgyeg==,type:str]
    version: 3.13.1
