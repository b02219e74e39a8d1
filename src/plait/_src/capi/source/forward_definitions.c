/* Definitions of ops, libraries and servers. */
#include "forward.h"
#include "tensorflow/c/c_api.h"

TF_Buffer* TF_GetAllOpList(void) { return POINTER(FORWARD_NOTHING(NULL)); }

TF_Buffer* TF_GetAllRegisteredKernels(TF_Status* status) {
  return POINTER(FORWARD_NOTHING(status));
}

TF_Buffer* TF_GetRegisteredKernelsForOp(const char* name, TF_Status* status) {
  return POINTER(FORWARD(status, W(name)));
}

TF_ApiDefMap* TF_NewApiDefMap(TF_Buffer* op_list_buffer, TF_Status* status) {
  return POINTER(FORWARD(status, W(op_list_buffer)));
}

void TF_DeleteApiDefMap(TF_ApiDefMap* apimap) { FORWARD(NULL, W(apimap)); }

void TF_ApiDefMapPut(TF_ApiDefMap* api_def_map, const char* text, size_t text_len,
                     TF_Status* status) {
  FORWARD(status, W(api_def_map), W(text), W(text_len));
}

TF_Buffer* TF_ApiDefMapGet(TF_ApiDefMap* api_def_map, const char* name, size_t name_len,
                           TF_Status* status) {
  return POINTER(FORWARD(status, W(api_def_map), W(name), W(name_len)));
}

TF_Library* TF_LoadLibrary(const char* library_filename, TF_Status* status) {
  return POINTER(FORWARD(status, W(library_filename)));
}

void TF_DeleteLibraryHandle(TF_Library* lib_handle) { FORWARD(NULL, W(lib_handle)); }

TF_Buffer TF_GetOpList(TF_Library* lib_handle) {
  TF_Buffer result = {0};
  FORWARD(NULL, W(lib_handle), W(&result));
  return result;
}

void TF_RegisterLogListener(void (*listener)(const char*)) { FORWARD(NULL, W(listener)); }

void TF_RegisterFilesystemPlugin(const char* plugin_filename, TF_Status* status) {
  FORWARD(status, W(plugin_filename));
}

TF_Server* TF_NewServer(const void* proto, size_t proto_len, TF_Status* status) {
  return POINTER(FORWARD(status, W(proto), W(proto_len)));
}

void TF_ServerStart(TF_Server* server, TF_Status* status) { FORWARD(status, W(server)); }

void TF_ServerStop(TF_Server* server, TF_Status* status) { FORWARD(status, W(server)); }

void TF_ServerJoin(TF_Server* server, TF_Status* status) { FORWARD(status, W(server)); }

const char* TF_ServerTarget(TF_Server* server) { return POINTER(FORWARD(NULL, W(server))); }

void TF_DeleteServer(TF_Server* server) { FORWARD(NULL, W(server)); }
