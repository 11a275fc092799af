.param peak={supply / 2}
Vtop top 0 pwl(0 0 1u {peak} 2u 0)
Vbottom bottom 0 pulse(0 0.1 0.5u 1n 1n 100n 1u)
Rload top 0 1k
.tran 1n 2u
.measure tran most max i(Vbottom) from=0 to=2u
.measure tran half when v(state)=0.5 rise=1
.measure tran delay trig v(top) val=0.1 rise=1 targ v(top) val=0.5 rise=1
.measure tran twice param='2 * most'
