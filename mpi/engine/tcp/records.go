package tcp

import (
	"errors"
	"io"
)

// records is the TLS 1.3 record layer over a socket, with keys that crypto/tls negotiated.
// tls.Conn would do the same, but it allocates on every read, copies each byte twice more and
// makes a system call for each record. The tests hold this layer to it.
type records struct {
	socket *socket
	keys   trafficKeys
	perKey uint64 // records to send under one key

	outgoing scratch
	unsent   []byte // sealed, in outgoing

	incoming scratch
	sealed   []byte // received, in incoming
	opened   []byte // decrypted but not yet read, in incoming
}

const (
	// recordsPerKey keeps AES-GCM within the limit of RFC 8446, section 5.5.
	recordsPerKey = 1 << 24
	keyUpdate     = "\x18\x00\x00\x01\x00"

	// batchContent is how much one system call sends: sealed, it just fits two of the kernel's
	// 64 KiB packets. The peer decrypts one batch while the next is sealed.
	batchContent = 126 << 10
)

func (r *records) write(data *parts) (taken int, err error) {
	for {
		if done, err := r.flush(); !done || data.size() == 0 {
			return taken, err
		}
		size := min(data.size(), batchContent)
		if size+maxRecordContent/4 >= data.size() {
			size = data.size() // a short tail is not worth a call of its own
		}
		if err := r.seal(data, size); err != nil {
			return taken, err
		}
		taken += size
	}
}

// seal turns the next size bytes of data into unsent records.
func (r *records) seal(data *parts, size int) error {
	batch, end := r.outgoing.get(size+len(keyUpdate)+(size/maxRecordContent+2)*recordOverhead), 0
	if r.keys.out.sequence >= r.perKey {
		end = r.keys.out.seal(batch, copy(batch[recordHeaderSize:], keyUpdate), typeHandshake)
		if err := r.keys.out.update(); err != nil {
			return err
		}
	}
	for size > 0 {
		content := min(size, maxRecordContent)
		data.moveTo(batch[end+recordHeaderSize:][:content])
		end += r.keys.out.seal(batch[end:], content, typeData)
		size -= content
	}
	r.unsent = batch[:end]
	return nil
}

func (r *records) flush() (done bool, err error) {
	if len(r.unsent) == 0 {
		return true, nil
	}
	n, err := r.socket.send(r.unsent)
	if r.unsent = r.unsent[n:]; len(r.unsent) > 0 {
		return false, err
	}
	r.unsent = nil
	r.outgoing.release()
	return true, nil
}

func (r *records) buffered() bool { return len(r.opened) > 0 || r.hasRecord() }

// recordSize is the length of the first sealed record, or of a header until that has come.
func (r *records) recordSize() int {
	if len(r.sealed) < recordHeaderSize {
		return recordHeaderSize
	}
	return recordHeaderSize + recordBodySize(r.sealed)
}

func (r *records) hasRecord() bool { return len(r.sealed) >= r.recordSize() }

func (r *records) read(p []byte) (n int, err error) {
	for more := true; n < len(p) && err == nil; {
		switch {
		case len(r.opened) > 0:
			copied := copy(p[n:], r.opened)
			r.opened = r.opened[copied:]
			n += copied
		case r.hasRecord():
			var direct int
			direct, err = r.open(p[n:])
			n += direct
		case more:
			more, err = r.receive()
		default:
			r.releaseIfEmpty()
			return n, nil
		}
	}
	r.releaseIfEmpty()
	return n, err
}

func (r *records) releaseIfEmpty() {
	if len(r.sealed)+len(r.opened) == 0 {
		r.sealed, r.opened = nil, nil
		r.incoming.release()
	}
}

// receive reads from the socket, and reports whether that may hold more.
func (r *records) receive() (more bool, err error) {
	size := r.recordSize()
	if size > maxRecordContent+recordOverhead {
		return false, errDamaged
	}
	if cap(r.sealed) < size || len(r.sealed) == 0 {
		room := r.incoming.get(size)
		r.sealed = room[:copy(room, r.sealed)]
	}
	room := r.sealed[len(r.sealed):cap(r.sealed)]
	n, err := r.socket.read(room)
	r.sealed = r.sealed[:len(r.sealed)+n]
	if len(r.sealed) > 0 && errors.Is(err, io.EOF) {
		err = io.ErrUnexpectedEOF
	}
	return n == len(room), err
}

// open decrypts the first record: straight into p if it fits, and otherwise in place.
func (r *records) open(p []byte) (direct int, err error) {
	size := r.recordSize()
	record := r.sealed[:size]
	r.sealed = r.sealed[size:]
	fits := len(p) > size-recordOverhead
	if !fits {
		p = record[recordHeaderSize:]
	}
	content, contentType, err := r.keys.in.open(p, record)
	switch {
	case err != nil:
		return 0, err
	case contentType == typeHandshake && string(content) == keyUpdate:
		return 0, r.keys.in.update()
	case contentType != typeData:
		return 0, errDamaged
	case fits:
		return len(content), nil
	default:
		r.opened = content
		return 0, nil
	}
}
