²
"serveK
.
xPlaceholder*
shape:*
dtype0

yNegx*
T0"Ê"
inputs

x:0*G
serving_default4

features
x:0
scores
y:0
"train

stepNoOp