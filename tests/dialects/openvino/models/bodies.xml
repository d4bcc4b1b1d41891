<?xml version="1.0"?>
<net name="Model11" version="11">
	<layers>
		<layer id="0" name="x" type="Parameter" version="opset1">
			<data shape="?,4" element_type="f32" />
			<output>
				<port id="0" precision="FP32" names="x">
					<dim>-1</dim>
					<dim>4</dim>
				</port>
			</output>
		</layer>
		<layer id="1" name="flag" type="Parameter" version="opset1">
			<data shape="" element_type="boolean" />
			<output>
				<port id="0" precision="BOOL" names="flag" />
			</output>
		</layer>
		<layer id="2" name="Constant_829" type="Const" version="opset1">
			<data element_type="i64" shape="" offset="0" size="8" />
			<output>
				<port id="0" precision="I64" />
			</output>
		</layer>
		<layer id="3" name="Constant_831" type="Const" version="opset1">
			<data element_type="boolean" shape="" offset="8" size="1" />
			<output>
				<port id="0" precision="BOOL" />
			</output>
		</layer>
		<layer id="4" name="Loop_832" type="Loop" version="opset5">
			<port_map>
				<input external_port_id="2" internal_layer_id="0" />
				<output external_port_id="3" internal_layer_id="4" />
				<output external_port_id="-1" internal_layer_id="5" purpose="execution_condition" />
			</port_map>
			<back_edges>
				<edge from-layer="4" to-layer="0" />
			</back_edges>
			<input>
				<port id="0" precision="I64" />
				<port id="1" precision="BOOL" />
				<port id="2" precision="FP32">
					<dim>-1</dim>
					<dim>4</dim>
				</port>
			</input>
			<output>
				<port id="3" precision="FP32">
					<dim>-1</dim>
					<dim>4</dim>
				</port>
			</output>
			<body>
				<layers>
					<layer id="0" name="Parameter_820" type="Parameter" version="opset1">
						<data shape="?,4" element_type="f32" />
						<output>
							<port id="0" precision="FP32" names="Parameter_820">
								<dim>-1</dim>
								<dim>4</dim>
							</port>
						</output>
					</layer>
					<layer id="1" name="Constant_826" type="Const" version="opset1">
						<data element_type="boolean" shape="" offset="8" size="1" />
						<output>
							<port id="0" precision="BOOL" names="Result_827" />
						</output>
					</layer>
					<layer id="2" name="Constant_822" type="Const" version="opset1">
						<data element_type="f32" shape="4, 4" offset="12" size="64" />
						<output>
							<port id="0" precision="FP32">
								<dim>4</dim>
								<dim>4</dim>
							</port>
						</output>
					</layer>
					<layer id="3" name="MatMul_823" type="MatMul" version="opset1">
						<data transpose_a="false" transpose_b="false" />
						<input>
							<port id="0" precision="FP32">
								<dim>-1</dim>
								<dim>4</dim>
							</port>
							<port id="1" precision="FP32">
								<dim>4</dim>
								<dim>4</dim>
							</port>
						</input>
						<output>
							<port id="2" precision="FP32" names="Result_824">
								<dim>-1</dim>
								<dim>4</dim>
							</port>
						</output>
					</layer>
					<layer id="4" name="Result_824" type="Result" version="opset1" output_names="Result_824">
						<input>
							<port id="0" precision="FP32">
								<dim>-1</dim>
								<dim>4</dim>
							</port>
						</input>
					</layer>
					<layer id="5" name="Result_827" type="Result" version="opset1" output_names="Result_827">
						<input>
							<port id="0" precision="BOOL" />
						</input>
					</layer>
				</layers>
				<edges>
					<edge from-layer="0" from-port="0" to-layer="3" to-port="0" />
					<edge from-layer="1" from-port="0" to-layer="5" to-port="0" />
					<edge from-layer="2" from-port="0" to-layer="3" to-port="1" />
					<edge from-layer="3" from-port="2" to-layer="4" to-port="0" />
				</edges>
				<rt_info />
			</body>
		</layer>
		<layer id="5" name="If_839" type="If" version="opset8">
			<else_port_map>
				<input external_port_id="2" internal_layer_id="0" />
				<output external_port_id="3" internal_layer_id="2" />
			</else_port_map>
			<then_port_map>
				<input external_port_id="1" internal_layer_id="0" />
				<output external_port_id="3" internal_layer_id="2" />
			</then_port_map>
			<input>
				<port id="0" precision="BOOL" />
				<port id="1" precision="FP32">
					<dim>-1</dim>
					<dim>4</dim>
				</port>
				<port id="2" precision="FP32">
					<dim>-1</dim>
					<dim>4</dim>
				</port>
			</input>
			<output>
				<port id="3" precision="FP32" names="Result_840">
					<dim>-1</dim>
					<dim>4</dim>
				</port>
			</output>
			<then_body>
				<layers>
					<layer id="0" name="Parameter_833" type="Parameter" version="opset1">
						<data shape="?,4" element_type="f32" />
						<output>
							<port id="0" precision="FP32" names="Parameter_833">
								<dim>-1</dim>
								<dim>4</dim>
							</port>
						</output>
					</layer>
					<layer id="1" name="Relu_835" type="ReLU" version="opset1">
						<input>
							<port id="0" precision="FP32">
								<dim>-1</dim>
								<dim>4</dim>
							</port>
						</input>
						<output>
							<port id="1" precision="FP32" names="Result_836">
								<dim>-1</dim>
								<dim>4</dim>
							</port>
						</output>
					</layer>
					<layer id="2" name="Result_836" type="Result" version="opset1" output_names="Result_836">
						<input>
							<port id="0" precision="FP32">
								<dim>-1</dim>
								<dim>4</dim>
							</port>
						</input>
					</layer>
				</layers>
				<edges>
					<edge from-layer="0" from-port="0" to-layer="1" to-port="0" />
					<edge from-layer="1" from-port="1" to-layer="2" to-port="0" />
				</edges>
				<rt_info />
			</then_body>
			<else_body>
				<layers>
					<layer id="0" name="Parameter_834" type="Parameter" version="opset1">
						<data shape="?,4" element_type="f32" />
						<output>
							<port id="0" precision="FP32" names="Parameter_834">
								<dim>-1</dim>
								<dim>4</dim>
							</port>
						</output>
					</layer>
					<layer id="1" name="Tanh_837" type="Tanh" version="opset1">
						<input>
							<port id="0" precision="FP32">
								<dim>-1</dim>
								<dim>4</dim>
							</port>
						</input>
						<output>
							<port id="1" precision="FP32" names="Result_838">
								<dim>-1</dim>
								<dim>4</dim>
							</port>
						</output>
					</layer>
					<layer id="2" name="Result_838" type="Result" version="opset1" output_names="Result_838">
						<input>
							<port id="0" precision="FP32">
								<dim>-1</dim>
								<dim>4</dim>
							</port>
						</input>
					</layer>
				</layers>
				<edges>
					<edge from-layer="0" from-port="0" to-layer="1" to-port="0" />
					<edge from-layer="1" from-port="1" to-layer="2" to-port="0" />
				</edges>
				<rt_info />
			</else_body>
		</layer>
		<layer id="6" name="Result_840" type="Result" version="opset1" output_names="Result_840">
			<input>
				<port id="0" precision="FP32">
					<dim>-1</dim>
					<dim>4</dim>
				</port>
			</input>
		</layer>
	</layers>
	<edges>
		<edge from-layer="0" from-port="0" to-layer="4" to-port="2" />
		<edge from-layer="0" from-port="0" to-layer="5" to-port="2" />
		<edge from-layer="1" from-port="0" to-layer="5" to-port="0" />
		<edge from-layer="2" from-port="0" to-layer="4" to-port="0" />
		<edge from-layer="3" from-port="0" to-layer="4" to-port="1" />
		<edge from-layer="4" from-port="3" to-layer="5" to-port="1" />
		<edge from-layer="5" from-port="3" to-layer="6" to-port="0" />
	</edges>
	<rt_info>
		<info name="OpenVINO Runtime" value="2026.5.1-23908-ab249a03430-releases/2026/5.1" />
	</rt_info>
</net>
