"""A web service."""
import regex
import units as u
type Tier='web'|"batch"
@deprecated
schema Service[stage:str="dev"](Base):
  """Serves one port."""

  mixin [LabelsMixin,ProbeMixin]
  name:str # unique in its namespace
  'app.io/tier'?:Tier

  port?:int=80

  if stage=="prod": replicas=3
  check:
    regex.match(name,r'^\w+$') if name,'bad name'

    0<port<=65535
schema LabelsMixin:
  [...str]:{str:any}|[int]
  labels:{str:str}={app=name}
rule Small(Sane) for Limits:
  cpu<4



# The ports.

# All of them.
_ports=[80,443,]
_all=[80,
  *_ports[::2]
  if _ports: 8080
  else: 9090
]
web:Service("prod"){name="web",env:{A='1'}}

_nested={outer={inner=1}}
_squares={
  "${n}"=n**2
  for n in range(3) if not n is None
}
_sum=sum(
  _ports,
  start=0,
)+\
  1
_ok=all p in _ports {p>0 if p}
_pick=lambda items:[int],at=0->int{items?[at] or -1}
_wide=lambda description:str,replicas:int,annotations:{str:str},labels:{str:str}->str{
  if replicas: _text=description
  _text as str
}
assert _ok,"ports"
