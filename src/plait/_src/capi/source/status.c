/* A null status reads as an error, since it is what TF_NewStatus gives when memory runs out. */
#define _DEFAULT_SOURCE
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "tensorflow/c/tf_status.h"

typedef struct Payload {
  struct Payload* next;
  char* value;
  char key[];
} Payload;

struct TSL_Status {
  TF_Code code;
  char* message; /* Null when OK, or if it could not be copied. */
  Payload* payloads;
};

/* Takes over `message`. */
static void replace(TF_Status* status, TF_Code code, char* message) {
  for (Payload *payload = status->payloads, *next; payload; payload = next) {
    next = payload->next;
    free(payload->value);
    free(payload);
  }
  free(status->message);
  *status = (TF_Status){code, message, NULL};
}

TF_Status* TF_NewStatus(void) { return calloc(1, sizeof(TF_Status)); }

void TF_DeleteStatus(TF_Status* status) {
  if (status) replace(status, TF_OK, NULL);
  free(status);
}

TF_Code TF_GetCode(const TF_Status* status) { return status ? status->code : TF_INVALID_ARGUMENT; }

const char* TF_Message(const TF_Status* status) {
  if (!status) return "The status is null.";
  if (status->message) return status->message;
  return status->code == TF_OK ? "" : "There was not enough memory for this error's message.";
}

void TF_SetStatus(TF_Status* status, TF_Code code, const char* message) {
  if (!status) return;
  if ((unsigned)code > TF_UNAUTHENTICATED) code = TF_UNKNOWN;
  /* The message may be the status's own, so it is copied first. */
  replace(status, code, code == TF_OK ? NULL : strdup(message ? message : ""));
}

void TF_SetPayload(TF_Status* status, const char* key, const char* value) {
  if (!status || status->code == TF_OK || !key || !value) return;
  Payload** place = &status->payloads;
  while (*place && strcmp((*place)->key, key)) place = &(*place)->next;
  char* copy = strdup(value);
  if (!copy) return;
  if (!*place) {
    if (!(*place = calloc(1, sizeof(Payload) + strlen(key) + 1))) {
      free(copy);
      return;
    }
    strcpy((*place)->key, key);
  }
  free((*place)->value);
  (*place)->value = copy;
}

void TF_ForEachPayload(const TF_Status* status, TF_PayloadVisitor visitor, void* capture) {
  if (!status || !visitor) return;
  for (const Payload* payload = status->payloads; payload; payload = payload->next) {
    visitor(payload->key, payload->value, capture);
  }
}

/* Each list ends at its first 0. */
static const int ERRNOS_BY_CODE[][18] = {
    [TF_CANCELLED] = {ECANCELED},
    [TF_INVALID_ARGUMENT] = {E2BIG, EDESTADDRREQ, EDOM, EFAULT, EILSEQ, EINVAL, ENAMETOOLONG,
                             ENOPROTOOPT, ENOSTR, ENOTSOCK, ENOTTY, EPROTOTYPE, ESPIPE},
    [TF_DEADLINE_EXCEEDED] = {ETIME, ETIMEDOUT},
    [TF_NOT_FOUND] = {ENODEV, ENOENT, ENXIO, ESRCH},
    [TF_ALREADY_EXISTS] = {EADDRNOTAVAIL, EALREADY, EEXIST},
    [TF_PERMISSION_DENIED] = {EACCES, EPERM, EROFS},
    [TF_RESOURCE_EXHAUSTED] = {EDQUOT, EMFILE, EMLINK, ENFILE, ENOBUFS, ENODATA, ENOMEM, ENOSPC,
                               ENOSR, EUSERS},
    [TF_FAILED_PRECONDITION] = {EADDRINUSE, EBADF, EBUSY, ECHILD, EISCONN, EISDIR, ENOTBLK,
                                ENOTCONN, ENOTDIR, ENOTEMPTY, EPIPE, ESHUTDOWN, ETXTBSY},
    [TF_ABORTED] = {EDEADLK, ESTALE},
    [TF_OUT_OF_RANGE] = {EFBIG, EOVERFLOW, ERANGE},
    [TF_UNIMPLEMENTED] = {EAFNOSUPPORT, ENOSYS, ENOTSUP, EPFNOSUPPORT, EPROTONOSUPPORT,
                          ESOCKTNOSUPPORT, EXDEV},
    [TF_UNAVAILABLE] = {EAGAIN, ECONNABORTED, ECONNREFUSED, ECONNRESET, EHOSTDOWN, EHOSTUNREACH,
                        EINTR, ENETDOWN, ENETRESET, ENETUNREACH, ENOLCK, ENOLINK,
#ifdef ENONET
                        ENONET
#endif
    },
};

static TF_Code code_of_errno(int number) {
  for (size_t code = 0; code < sizeof ERRNOS_BY_CODE / sizeof *ERRNOS_BY_CODE; code++) {
    for (const int* listed = ERRNOS_BY_CODE[code]; *listed; listed++) {
      if (*listed == number) return (TF_Code)code;
    }
  }
  return TF_UNKNOWN;
}

void TF_SetStatusFromIOError(TF_Status* status, int error_code, const char* context) {
  if (!status) return;
  if (!error_code) {
    replace(status, TF_OK, NULL);
    return;
  }
  if (!context) context = "";
  const char* reason = strerror(error_code);
  size_t size = strlen(context) + strlen(reason) + sizeof "; ";
  char* message = malloc(size);
  if (message) snprintf(message, size, "%s; %s", context, reason);
  replace(status, code_of_errno(error_code), message);
}
