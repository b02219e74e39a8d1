/* Sessions and their devices. */
#include "forward.h"
#include "tensorflow/c/c_api.h"

/* Outputs are null after any failure, even one to reach Python. */
static void clear(TF_Tensor** tensors, int count) {
  for (int index = 0; tensors && index < count; index++) tensors[index] = NULL;
}

TF_SessionOptions* TF_NewSessionOptions(void) { return POINTER(FORWARD_NOTHING(NULL)); }

void TF_DeleteSessionOptions(TF_SessionOptions* options) { FORWARD(NULL, W(options)); }

void TF_SetTarget(TF_SessionOptions* options, const char* target) {
  FORWARD(NULL, W(options), W(target));
}

void TF_SetConfig(TF_SessionOptions* options, const void* proto, size_t proto_len,
                  TF_Status* status) {
  FORWARD(status, W(options), W(proto), W(proto_len));
}

TF_Session* TF_NewSession(TF_Graph* graph, const TF_SessionOptions* options, TF_Status* status) {
  return POINTER(FORWARD(status, W(graph), W(options)));
}

TF_Session* TF_LoadSessionFromSavedModel(const TF_SessionOptions* session_options,
                                         const TF_Buffer* run_options, const char* export_dir,
                                         const char* const* tags, int tags_len, TF_Graph* graph,
                                         TF_Buffer* meta_graph_def, TF_Status* status) {
  return POINTER(FORWARD(status, W(session_options), W(run_options), W(export_dir), W(tags),
                         W(tags_len), W(graph), W(meta_graph_def)));
}

void TF_CloseSession(TF_Session* session, TF_Status* status) { FORWARD(status, W(session)); }

void TF_DeleteSession(TF_Session* session, TF_Status* status) { FORWARD(status, W(session)); }

void TF_SessionRun(TF_Session* session, const TF_Buffer* run_options, const TF_Output* inputs,
                   TF_Tensor* const* input_values, int ninputs, const TF_Output* outputs,
                   TF_Tensor** output_values, int noutputs, const TF_Operation* const* target_opers,
                   int ntargets, TF_Buffer* run_metadata, TF_Status* status) {
  clear(output_values, noutputs);
  FORWARD(status, W(session), W(run_options), W(inputs), W(input_values), W(ninputs), W(outputs),
          W(output_values), W(noutputs), W(target_opers), W(ntargets), W(run_metadata));
}

void TF_SessionPRunSetup(TF_Session* session, const TF_Output* inputs, int ninputs,
                         const TF_Output* outputs, int noutputs,
                         const TF_Operation* const* target_opers, int ntargets, const char** handle,
                         TF_Status* status) {
  FORWARD(status, W(session), W(inputs), W(ninputs), W(outputs), W(noutputs), W(target_opers),
          W(ntargets), W(handle));
}

void TF_SessionPRun(TF_Session* session, const char* handle, const TF_Output* inputs,
                    TF_Tensor* const* input_values, int ninputs, const TF_Output* outputs,
                    TF_Tensor** output_values, int noutputs,
                    const TF_Operation* const* target_opers, int ntargets, TF_Status* status) {
  clear(output_values, noutputs);
  FORWARD(status, W(session), W(handle), W(inputs), W(input_values), W(ninputs), W(outputs),
          W(output_values), W(noutputs), W(target_opers), W(ntargets));
}

void TF_DeletePRunHandle(const char* handle) { FORWARD(NULL, W(handle)); }

TF_DeprecatedSession* TF_NewDeprecatedSession(const TF_SessionOptions* options, TF_Status* status) {
  return POINTER(FORWARD(status, W(options)));
}

void TF_CloseDeprecatedSession(TF_DeprecatedSession* session, TF_Status* status) {
  FORWARD(status, W(session));
}

void TF_DeleteDeprecatedSession(TF_DeprecatedSession* session, TF_Status* status) {
  FORWARD(status, W(session));
}

void TF_ExtendGraph(TF_DeprecatedSession* session, const void* proto, size_t proto_len,
                    TF_Status* status) {
  FORWARD(status, W(session), W(proto), W(proto_len));
}

void TF_Run(TF_DeprecatedSession* session, const TF_Buffer* run_options, const char** input_names,
            TF_Tensor** inputs, int ninputs, const char** output_names, TF_Tensor** outputs,
            int noutputs, const char** target_oper_names, int ntargets, TF_Buffer* run_metadata,
            TF_Status* status) {
  clear(outputs, noutputs);
  FORWARD(status, W(session), W(run_options), W(input_names), W(inputs), W(ninputs),
          W(output_names), W(outputs), W(noutputs), W(target_oper_names), W(ntargets),
          W(run_metadata));
}

void TF_PRunSetup(TF_DeprecatedSession* session, const char** input_names, int ninputs,
                  const char** output_names, int noutputs, const char** target_oper_names,
                  int ntargets, const char** handle, TF_Status* status) {
  FORWARD(status, W(session), W(input_names), W(ninputs), W(output_names), W(noutputs),
          W(target_oper_names), W(ntargets), W(handle));
}

void TF_PRun(TF_DeprecatedSession* session, const char* handle, const char** input_names,
             TF_Tensor** inputs, int ninputs, const char** output_names, TF_Tensor** outputs,
             int noutputs, const char** target_oper_names, int ntargets, TF_Status* status) {
  clear(outputs, noutputs);
  FORWARD(status, W(session), W(handle), W(input_names), W(inputs), W(ninputs), W(output_names),
          W(outputs), W(noutputs), W(target_oper_names), W(ntargets));
}

void TF_Reset(const TF_SessionOptions* options, const char** containers, int ncontainers,
              TF_Status* status) {
  FORWARD(status, W(options), W(containers), W(ncontainers));
}

TF_DeviceList* TF_SessionListDevices(TF_Session* session, TF_Status* status) {
  return POINTER(FORWARD(status, W(session)));
}

TF_DeviceList* TF_DeprecatedSessionListDevices(TF_DeprecatedSession* session, TF_Status* status) {
  return POINTER(FORWARD(status, W(session)));
}

void TF_DeleteDeviceList(TF_DeviceList* list) { FORWARD(NULL, W(list)); }

int TF_DeviceListCount(const TF_DeviceList* list) { return (int)FORWARD(NULL, W(list)); }

const char* TF_DeviceListName(const TF_DeviceList* list, int index, TF_Status* status) {
  return POINTER(FORWARD(status, W(list), W(index)));
}

const char* TF_DeviceListType(const TF_DeviceList* list, int index, TF_Status* status) {
  return POINTER(FORWARD(status, W(list), W(index)));
}

int64_t TF_DeviceListMemoryBytes(const TF_DeviceList* list, int index, TF_Status* status) {
  return FORWARD(status, W(list), W(index));
}

uint64_t TF_DeviceListIncarnation(const TF_DeviceList* list, int index, TF_Status* status) {
  return (uint64_t)FORWARD(status, W(list), W(index));
}
