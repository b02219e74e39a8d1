/* Importing a GraphDef. */
#include "forward.h"
#include "tensorflow/c/c_api.h"

TF_ImportGraphDefOptions* TF_NewImportGraphDefOptions(void) {
  return POINTER(FORWARD_NOTHING(NULL));
}

void TF_DeleteImportGraphDefOptions(TF_ImportGraphDefOptions* options) {
  FORWARD(NULL, W(options));
}

void TF_ImportGraphDefOptionsSetPrefix(TF_ImportGraphDefOptions* options, const char* prefix) {
  FORWARD(NULL, W(options), W(prefix));
}

void TF_ImportGraphDefOptionsSetDefaultDevice(TF_ImportGraphDefOptions* options,
                                              const char* device) {
  FORWARD(NULL, W(options), W(device));
}

void TF_ImportGraphDefOptionsSetUniquifyNames(TF_ImportGraphDefOptions* options,
                                              unsigned char uniquify_names) {
  FORWARD(NULL, W(options), W(uniquify_names));
}

void TF_ImportGraphDefOptionsSetUniquifyPrefix(TF_ImportGraphDefOptions* options,
                                               unsigned char uniquify_prefix) {
  FORWARD(NULL, W(options), W(uniquify_prefix));
}

void TF_ImportGraphDefOptionsAddInputMapping(TF_ImportGraphDefOptions* options,
                                             const char* src_name, int src_index, TF_Output dst) {
  FORWARD(NULL, W(options), W(src_name), W(src_index), PORT(dst));
}

void TF_ImportGraphDefOptionsRemapControlDependency(TF_ImportGraphDefOptions* options,
                                                    const char* src_name, TF_Operation* dst) {
  FORWARD(NULL, W(options), W(src_name), W(dst));
}

void TF_ImportGraphDefOptionsAddControlDependency(TF_ImportGraphDefOptions* options,
                                                  TF_Operation* oper) {
  FORWARD(NULL, W(options), W(oper));
}

void TF_ImportGraphDefOptionsAddReturnOutput(TF_ImportGraphDefOptions* options,
                                             const char* oper_name, int index) {
  FORWARD(NULL, W(options), W(oper_name), W(index));
}

int TF_ImportGraphDefOptionsNumReturnOutputs(const TF_ImportGraphDefOptions* options) {
  return (int)FORWARD(NULL, W(options));
}

void TF_ImportGraphDefOptionsAddReturnOperation(TF_ImportGraphDefOptions* options,
                                                const char* oper_name) {
  FORWARD(NULL, W(options), W(oper_name));
}

int TF_ImportGraphDefOptionsNumReturnOperations(const TF_ImportGraphDefOptions* options) {
  return (int)FORWARD(NULL, W(options));
}

void TF_GraphImportGraphDef(TF_Graph* graph, const TF_Buffer* graph_def,
                            const TF_ImportGraphDefOptions* options, TF_Status* status) {
  FORWARD(status, W(graph), W(graph_def), W(options));
}

void TF_GraphImportGraphDefWithReturnOutputs(
    TF_Graph* graph, const TF_Buffer* graph_def, const TF_ImportGraphDefOptions* options,
    TF_Output* return_outputs, int num_return_outputs, TF_Status* status) {
  FORWARD(status, W(graph), W(graph_def), W(options), W(return_outputs), W(num_return_outputs));
}

TF_ImportGraphDefResults* TF_GraphImportGraphDefWithResults(
    TF_Graph* graph, const TF_Buffer* graph_def, const TF_ImportGraphDefOptions* options,
    TF_Status* status) {
  return POINTER(FORWARD(status, W(graph), W(graph_def), W(options)));
}

TF_ImportGraphDefResults* TF_GraphImportGraphDefWithResultsNoSerialization(
    TF_Graph* graph, const TF_Buffer* graph_def, const TF_ImportGraphDefOptions* options,
    TF_Status* status) {
  return POINTER(FORWARD(status, W(graph), W(graph_def), W(options)));
}

void TF_ImportGraphDefResultsReturnOutputs(TF_ImportGraphDefResults* results, int* num_outputs,
                                           TF_Output** outputs) {
  FORWARD(NULL, W(results), W(num_outputs), W(outputs));
}

void TF_ImportGraphDefResultsReturnOperations(TF_ImportGraphDefResults* results, int* num_opers,
                                              TF_Operation*** opers) {
  FORWARD(NULL, W(results), W(num_opers), W(opers));
}

void TF_ImportGraphDefResultsMissingUnusedInputMappings(
    TF_ImportGraphDefResults* results, int* num_missing_unused_input_mappings,
    const char*** src_names, int** src_indexes) {
  FORWARD(NULL, W(results), W(num_missing_unused_input_mappings), W(src_names), W(src_indexes));
}

void TF_DeleteImportGraphDefResults(TF_ImportGraphDefResults* results) {
  FORWARD(NULL, W(results));
}
