"""English word lists. Other languages need none: their common words get a low weight from their frequency."""

STOP_WORDS = frozenset(
    """
    a about above after again all also am an and any are aren as at be because been before being below between both
    but by can cannot could couldn d did didn do does doesn doing don done down during each few for from further had
    hadn has hasn have haven having he her here hers herself him himself his how i if in into is isn it its itself
    just ll m me might more most much must my myself no nor not of off on once only or other our ours ourselves out
    over own re s same shall she should shouldn so some such t than that the their theirs them themselves then there
    these they this those through to too under until up us ve very was wasn we were weren what when where which while
    who whom whose why will with would wouldn you your yours yourself yourselves
    """.split()  # noqa: SIM905
)

_IRREGULAR = """
    become:became begin:began,begun break:broke,broken bring:brought build:built buy:bought catch:caught
    child:children,kid,kids choose:chose,chosen come:came draw:drew,drawn drink:drank drive:drove,driven eat:ate,eaten
    fall:fell,fallen feel:felt fight:fought find:found fly:flew,flown foot:feet forget:forgot,forgotten
    freeze:froze,frozen get:got,gotten give:gave,given go:went,gone,goes grow:grew,grown hear:heard hide:hid,hidden
    hold:held keep:kept know:knew,known lead:led learn:learnt leave:left lend:lent lose:lost make:made man:men
    mean:meant meet:met pay:paid ride:rode,ridden run:ran say:said see:saw,seen seek:sought sell:sold send:sent
    shoot:shot show:shown sing:sang,sung sit:sat sleep:slept speak:spoke,spoken spend:spent stand:stood
    steal:stole,stolen swim:swam take:took,taken teach:taught tell:told think:thought throw:threw,thrown tooth:teeth
    understand:understood wake:woke wear:wore,worn win:won woman:women write:wrote,written
"""
# Forms that a stemmer cannot trace to their base.
BASE_FORMS = {
    form: entry.partition(":")[0] for entry in _IRREGULAR.split() for form in entry.partition(":")[2].split(",")
}
