/* Statuses, buffers, tensors and strings, which need no interpreter. With an argument, it goes on
 * to input that TensorFlow aborts on. */
#include <errno.h>
#include <pthread.h>
#include <stdio.h>

#include "tensorflow/c/c_api.h"

#define CHECK(condition) ((condition) ? (void)0 : (void)printf("%d: %s\n", __LINE__, #condition))
#define SAME(a, b) (!strcmp(a, b))
#define SIZES(...) (const int64_t[]){__VA_ARGS__}, sizeof((int64_t[]){__VA_ARGS__}) / 8

static const char LONG[] = "a text that is too long\0for a small string";
static _Alignas(64) char memory[256];
static int releases, references;

static void count_release(void* data, size_t length, void* expected) {
  (void)length;
  CHECK(data == expected);
  releases++;
}

static TF_Tensor* lend(TF_DataType type, const int64_t* sizes, int rank, char* data, size_t bytes) {
  releases = 0;
  return TF_NewTensor(type, sizes, rank, data, bytes, count_release, data);
}

static int holds(const TF_TString* string, const char* text, size_t size) {
  return TF_StringGetSize(string) == size && !memcmp(TF_StringGetDataPointer(string), text, size);
}

static void add_payload(const char* key, const char* value, void* sum) {
  *(int*)sum += atoi(key) * atoi(value);
}

static int sum_payloads(const TF_Status* status) {
  int sum = 0;
  TF_ForEachPayload(status, add_payload, &sum);
  return sum;
}

static void statuses(TF_Status* status) {
  CHECK(TF_GetCode(status) == TF_OK && SAME(TF_Message(status), ""));
  TF_SetStatus(status, TF_NOT_FOUND, "lost");
  TF_SetStatus(status, TF_ABORTED, TF_Message(status));
  CHECK(TF_GetCode(status) == TF_ABORTED && SAME(TF_Message(status), "lost"));
  TF_SetPayload(status, "1", "2");
  TF_SetPayload(status, "10", "3");
  TF_SetPayload(status, "1", "4");
  CHECK(sum_payloads(status) == 34);
  TF_SetStatus(status, TF_OK, "ignored");
  TF_SetPayload(status, "1", "2");
  CHECK(SAME(TF_Message(status), "") && sum_payloads(status) == 0);
  TF_SetStatusFromIOError(status, ENOENT, "model.pb");
  CHECK(TF_GetCode(status) == TF_NOT_FOUND);
  CHECK(SAME(TF_Message(status), "model.pb; No such file or directory"));
  TF_SetStatusFromIOError(status, EIO, "");
  CHECK(TF_GetCode(status) == TF_UNKNOWN);
  TF_SetStatusFromIOError(status, 0, "");
  CHECK(TF_GetCode(status) == TF_OK);
}

static void release_buffer(void* data, size_t length) { releases += data == memory && length == 7; }

static void buffers(void) {
  TF_Buffer* copy = TF_NewBufferFromString(LONG, sizeof LONG);
  CHECK(copy->data != LONG && !memcmp(copy->data, LONG, sizeof LONG));
  CHECK(TF_GetBuffer(copy).length == sizeof LONG);
  TF_DeleteBuffer(copy);
  TF_Buffer* filled = TF_NewBuffer();
  CHECK(!filled->data && !filled->length && !filled->data_deallocator);
  *filled = (TF_Buffer){memory, 7, release_buffer};
  releases = 0;
  TF_DeleteBuffer(filled);
  CHECK(releases == 1);
}

static void tensors(void) {
  CHECK(TF_DataTypeSize(TF_HALF) == 2 && TF_DataTypeSize(TF_COMPLEX128) == 16);
  CHECK(TF_DataTypeSize(TF_STRING) == 0 && TF_DataTypeSize((TF_DataType)101) == 0);
  TF_Tensor* tensor = TF_AllocateTensor(TF_FLOAT, SIZES(2, 3), 100);
  CHECK(TF_TensorType(tensor) == TF_FLOAT && TF_NumDims(tensor) == 2 && TF_Dim(tensor, 1) == 3);
  CHECK(TF_TensorElementCount(tensor) == 6 && TF_TensorByteSize(tensor) == 100);
  CHECK((uintptr_t)TF_TensorData(tensor) % 64 == 0 && TF_TensorMaybeMove(tensor) == tensor);
  TF_SetShape(tensor, SIZES(1, 1, 1, 1, 1, 1, 3, 2));
  CHECK(TF_NumDims(tensor) == 8 && TF_Dim(tensor, 7) == 2);
  TF_SetShape(tensor, NULL, 0);
  CHECK(TF_NumDims(tensor) == 0 && TF_TensorElementCount(tensor) == 1);
  TF_DeleteTensor(tensor);
  CHECK(!TF_AllocateTensor(TF_FLOAT, SIZES(2, 3), 23));

  tensor = lend(TF_FLOAT, SIZES(2, 3), memory, 24);
  CHECK(TF_TensorData(tensor) == memory && !releases && !TF_TensorMaybeMove(tensor));
  TF_DeleteTensor(tensor);
  CHECK(releases == 1);

  memcpy(memory + 16, LONG, 24);
  tensor = lend(TF_FLOAT, SIZES(2, 3), memory + 16, 24);
  CHECK(releases == 1 && TF_TensorIsAligned(tensor) && !memcmp(TF_TensorData(tensor), LONG, 24));
  TF_DeleteTensor(tensor);
  CHECK(releases == 1);

  CHECK(!lend(TF_FLOAT, SIZES(2, 3), memory, 23) && releases == 1);
  CHECK(!lend(TF_FLOAT, SIZES(2, 3), memory + 4, 23) && releases == 1);
  tensor = lend(TF_FLOAT, SIZES(0, 3), NULL, 0);
  CHECK(tensor && TF_TensorElementCount(tensor) == 0);
  TF_DeleteTensor(tensor);
  CHECK(releases == 1);
}

static void* share_often(void* source) {
  TF_Status* status = TF_NewStatus();
  for (int round = 0; round < 20000; round++) {
    TF_Tensor* share = TF_AllocateTensor(TF_UINT8, NULL, 0, 1);
    TF_TensorBitcastFrom(source, TF_UINT8, share, SIZES(24), status);
    TF_DeleteTensor(share);
  }
  TF_DeleteStatus(status);
  return NULL;
}

static void bitcasts(TF_Status* status) {
  TF_Tensor* from = lend(TF_FLOAT, SIZES(2, 3), memory, 24);
  TF_Tensor* to = TF_AllocateTensor(TF_UINT8, SIZES(0), 0);
  TF_TensorBitcastFrom(from, TF_INT64, to, SIZES(4), status);
  CHECK(TF_GetCode(status) == TF_INVALID_ARGUMENT && TF_TensorType(to) == TF_UINT8);
  TF_TensorBitcastFrom(from, TF_STRING, to, SIZES(1), status);
  CHECK(TF_GetCode(status) == TF_INVALID_ARGUMENT);
  TF_TensorBitcastFrom(from, TF_INT64, to, SIZES(3), status);
  CHECK(TF_GetCode(status) == TF_OK && TF_TensorType(to) == TF_INT64 && TF_Dim(to, 0) == 3);
  TF_DeleteTensor(from);
  TF_TensorBitcastFrom(to, TF_INT16, to, SIZES(12), status);
  pthread_t threads[4];
  for (int index = 0; index < 4; index++) pthread_create(threads + index, NULL, share_often, to);
  for (int index = 0; index < 4; index++) pthread_join(threads[index], NULL);
  CHECK(TF_TensorData(to) == memory && TF_TensorElementCount(to) == 12 && !releases);
  TF_DeleteTensor(to);
  CHECK(releases == 1);
}

static void hold(TStringOwnerCApi* owner) { ++*(int*)owner->obj; }
static bool let_go(TStringOwnerCApi* owner) { return !--*(int*)owner->obj; }
static TStringOwnerCApi owner = {hold, let_go, &references};

static void strings(void) {
  TF_TString a = {0}, b = {0};
  CHECK(holds(&a, "", 0) && TF_StringGetType(&a) == TF_TSTR_SMALL);
  TF_StringCopy(&a, LONG, 22);
  CHECK(holds(&a, LONG, 22) && a.u.raw.raw[0] == 22 << 2 && !a.u.raw.raw[23]);
  TF_StringCopy(&a, LONG, 40);
  CHECK(holds(&a, LONG, 40) && a.u.large.size == (40 << 2 | 1) && !a.u.large.ptr[40]);
  CHECK(TF_StringGetCapacity(&a) == 47);
  TF_TString_Assign(&b, &a);
  CHECK(holds(&b, LONG, 40) && b.u.large.ptr != a.u.large.ptr);
  TF_StringAssignView(&a, LONG, 30);
  CHECK(a.u.view.size == (30 << 2 | 3) && a.u.view.ptr == LONG && !TF_StringGetCapacity(&a));
  TF_TString_GetMutableDataPointer(&a)[29] = '!';
  CHECK(TF_StringGetType(&a) == TF_TSTR_LARGE && !memcmp(a.u.large.ptr, LONG, 29));
  TF_TString_Move(&a, &b);
  CHECK(holds(&a, LONG, 40) && holds(&b, "", 0));
  TF_TString_Resize(&a, 3, '?');
  TF_TString_Resize(&a, 5, '?');
  CHECK(holds(&a, "a t??", 5) && TF_StringGetType(&a) == TF_TSTR_SMALL);
  TF_TString_Reserve(&a, 100);
  CHECK(holds(&a, "a t??", 5) && TF_StringGetCapacity(&a) == 111);
  for (size_t index = 0; index < sizeof LONG; index++) TF_TString_AppendN(&b, LONG + index, 1);
  CHECK(holds(&b, LONG, sizeof LONG));

  TF_TString_AssignViewWithOwner(&a, LONG, 30, &owner);
  TF_TString_Assign(&b, &a);
  CHECK(references == 2);
  TF_StringCopy(&a, "x", 1);
  TF_StringDealloc(&b);
  TF_StringDealloc(&b);
  CHECK(references == 0);

  TF_TString packed[2] = {{.u.offset = {4 << 2 | 2, sizeof a, 1}}, {.u.raw = {"text"}}};
  CHECK(holds(packed, "text", 4) && TF_StringGetType(packed) == TF_TSTR_OFFSET);
}

static void string_tensors(void) {
  TF_Tensor* tensor = TF_AllocateTensor(TF_STRING, SIZES(3), 3 * sizeof(TF_TString));
  TF_TString* cells = TF_TensorData(tensor);
  CHECK(holds(cells + 2, "", 0));
  TF_StringCopy(cells, LONG, 40);
  TF_StringCopy(cells + 1, LONG, 40);
  TF_StringDealloc(cells + 1);
  TF_TString_AssignViewWithOwner(cells + 2, LONG, 30, &owner);
  TF_DeleteTensor(tensor);
  CHECK(references == 0);

  cells = memset(memory + 8, 0, sizeof *cells);
  TF_StringCopy(cells, LONG, 40);
  tensor = lend(TF_STRING, NULL, 0, memory + 8, sizeof *cells);
  CHECK(TF_TensorData(tensor) == cells);
  TF_DeleteTensor(tensor);
  CHECK(releases == 1 && holds(cells, LONG, 40));
  TF_StringDealloc(cells);
}

static void bad_input(TF_Status* status) {
  const int64_t big = (int64_t)1 << 62;
  CHECK(!TF_AllocateTensor(TF_FLOAT, SIZES(-1), 4) && !TF_AllocateTensor(TF_FLOAT, NULL, 1, 4));
  CHECK(!TF_AllocateTensor(TF_FLOAT, NULL, -1, 4) && !TF_AllocateTensor(TF_FLOAT, SIZES(big), 4));
  CHECK(!TF_AllocateTensor(TF_STRING, SIZES(big, 4), 24));
  CHECK(!TF_AllocateTensor(TF_FLOAT, NULL, 0, SIZE_MAX));
  CHECK(!lend(TF_FLOAT, SIZES(2), NULL, 8) && releases == 1);
  CHECK(!lend(TF_FLOAT, SIZES(-2, -1), memory + 4, 8) && releases == 1);
  CHECK(!TF_NewBufferFromString(NULL, 3) && !TF_NewBufferFromString(LONG, SIZE_MAX));
  TF_DeleteTensor(TF_AllocateTensor(TF_STRING, SIZES(6), 30));
  TF_DeleteTensor(TF_NewTensor(TF_FLOAT, NULL, 0, memory + 4, 4, NULL, NULL));

  TF_Tensor* tensor = TF_AllocateTensor(TF_FLOAT, SIZES(2), 8);
  TF_SetShape(tensor, SIZES(-1));
  CHECK(TF_Dim(tensor, 0) == 2 && TF_Dim(tensor, 1) == -1 && TF_Dim(tensor, -1) == -1);
  TF_TensorBitcastFrom(tensor, TF_FLOAT, tensor, SIZES(big + 2), status);
  CHECK(TF_GetCode(status) == TF_INVALID_ARGUMENT && TF_Dim(tensor, 0) == 2);
  TF_TensorBitcastFrom(NULL, TF_FLOAT, tensor, SIZES(2), NULL);
  TF_DeleteTensor(tensor);
  CHECK(TF_NumDims(NULL) == -1 && !TF_TensorData(NULL) && !TF_TensorByteSize(NULL));
  CHECK(TF_GetCode(NULL) != TF_OK && *TF_Message(NULL) && !TF_StringGetSize(NULL));
  TF_SetStatus(status, (TF_Code)77, NULL);
  CHECK(TF_GetCode(status) == TF_UNKNOWN && SAME(TF_Message(status), ""));

  /* Text that lies in the string itself. */
  TF_TString string = {0};
  TF_StringCopy(&string, LONG, 20);
  TF_TString_Append(&string, &string);
  TF_TString_Append(&string, &string);
  TF_StringCopy(&string, TF_StringGetDataPointer(&string) + 40, 40);
  TF_StringCopy(&string, TF_StringGetDataPointer(&string) + 20, 20);
  TF_StringCopy(&string, LONG, SIZE_MAX);
  CHECK(holds(&string, LONG, 20));

  /* No machine has this much. */
  const size_t vast = (size_t)1 << 60;
  CHECK(!TF_AllocateTensor(TF_FLOAT, NULL, 0, vast) && !TF_NewBufferFromString(LONG, vast));
  CHECK(!lend(TF_FLOAT, NULL, 0, memory + 4, vast) && releases == 1);
  TF_StringCopy(&string, LONG, vast);
  CHECK(holds(&string, LONG, 20));
}

static int has_python(void) {
  char line[4096];
  int found = 0;
  FILE* maps = fopen("/proc/self/maps", "r");
  while (maps && fgets(line, sizeof line, maps)) found |= strstr(line, "libpython") != NULL;
  if (maps) fclose(maps);
  return found;
}

int main(int count, char** arguments) {
  (void)arguments;
  TF_Status* status = TF_NewStatus();
  statuses(status);
  buffers();
  tensors();
  bitcasts(status);
  strings();
  string_tensors();
  if (count > 1) bad_input(status);
  TF_DeleteStatus(status);
  TF_DeleteStatus(NULL);
  TF_DeleteBuffer(NULL);
  TF_DeleteTensor(NULL);
  printf("%s, %s Python\n", TF_Version(), has_python() ? "with" : "without");
  return 0;
}
