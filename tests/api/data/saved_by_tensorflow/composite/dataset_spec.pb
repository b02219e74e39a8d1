¢r
,’)¢
ú
€SparseTensorSpec 
B’?'¢$
úÿÿÿÿÿÿÿÿÿ
€
`
€	RaggedTensorSpec 