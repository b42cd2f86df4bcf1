/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The names that GStreamer 1.22 to 1.28 must find before it loads a CUDA driver and offers
 * cudaupload. This file alone also makes libnvcuvid.so.1. */

#define EXPORT __attribute__((visibility("default")))
#define CUDA_ERROR_NOT_SUPPORTED 801

#define UNSUPPORTED(name)                                                                          \
    EXPORT int name(void);                                                                         \
    int name(void) {                                                                               \
        return CUDA_ERROR_NOT_SUPPORTED;                                                           \
    }

/* GStreamer uses these two without their version. */
#define UNVERSIONED(name)                                                                          \
    int name##_v2(void *handle);                                                                   \
    EXPORT int name(void *handle);                                                                 \
    int name(void *handle) {                                                                       \
        return name##_v2(handle);                                                                  \
    }

UNVERSIONED(cuEventDestroy)
UNVERSIONED(cuStreamDestroy)

UNSUPPORTED(cuCtxDisablePeerAccess)
UNSUPPORTED(cuCtxEnablePeerAccess)
UNSUPPORTED(cuCtxGetLimit)
UNSUPPORTED(cuCtxSetLimit)
UNSUPPORTED(cuCtxSynchronize)
UNSUPPORTED(cuDeviceCanAccessPeer)
UNSUPPORTED(cuDeviceGetUuid)
UNSUPPORTED(cuDeviceGetUuid_v2)
UNSUPPORTED(cuGLGetDevices_v2)
UNSUPPORTED(cuGraphicsEGLRegisterImage)
UNSUPPORTED(cuGraphicsGLRegisterBuffer)
UNSUPPORTED(cuGraphicsGLRegisterImage)
UNSUPPORTED(cuGraphicsMapResources)
UNSUPPORTED(cuGraphicsResourceGetMappedEglFrame)
UNSUPPORTED(cuGraphicsResourceGetMappedPointer_v2)
UNSUPPORTED(cuGraphicsResourceSetMapFlags_v2)
UNSUPPORTED(cuGraphicsSubResourceGetMappedArray)
UNSUPPORTED(cuGraphicsUnmapResources)
UNSUPPORTED(cuGraphicsUnregisterResource)
UNSUPPORTED(cuIpcCloseMemHandle)
UNSUPPORTED(cuIpcGetEventHandle)
UNSUPPORTED(cuIpcGetMemHandle)
UNSUPPORTED(cuIpcOpenEventHandle)
UNSUPPORTED(cuIpcOpenMemHandle)
UNSUPPORTED(cuMemcpyDtoDAsync_v2)
UNSUPPORTED(cuMemcpyDtoD_v2)
UNSUPPORTED(cuMemcpyDtoH_v2)
UNSUPPORTED(cuMemcpyHtoD_v2)
UNSUPPORTED(cuMemsetD2D8Async)
UNSUPPORTED(cuMemsetD2D8_v2)
UNSUPPORTED(cuMemsetD2D16Async)
UNSUPPORTED(cuMemsetD2D16_v2)
UNSUPPORTED(cuMemsetD2D32Async)
UNSUPPORTED(cuMemsetD2D32_v2)
UNSUPPORTED(cuTexObjectCreate)
UNSUPPORTED(cuTexObjectDestroy)
UNSUPPORTED(cuvidCreateDecoder)
UNSUPPORTED(cuvidCreateVideoParser)
UNSUPPORTED(cuvidCtxLock)
UNSUPPORTED(cuvidCtxLockCreate)
UNSUPPORTED(cuvidCtxLockDestroy)
UNSUPPORTED(cuvidCtxUnlock)
UNSUPPORTED(cuvidDecodePicture)
UNSUPPORTED(cuvidDestroyDecoder)
UNSUPPORTED(cuvidDestroyVideoParser)
UNSUPPORTED(cuvidGetDecoderCaps)
UNSUPPORTED(cuvidMapVideoFrame64)
UNSUPPORTED(cuvidParseVideoData)
UNSUPPORTED(cuvidUnmapVideoFrame64)
